"""Compare the versions that a request names."""

from dataclasses import replace

from ...cases.cases import Cases
from ...errors import InputError
from ...store.models import Models
from ...version import VERSION
from ..contract import Inputs, scored_alike
from .compare import compare
from .result import VersionOptions, VersionResult


def both_versions(inputs: Inputs, options: VersionOptions) -> tuple[Cases, Cases]:
    if missing := {"old", "new"} - inputs.sets.keys():
        raise InputError(
            f"The set of the {missing.pop()} version was deleted. Add it again, and compare anew."
        )
    models = Models(inputs.workspace)
    model = models.load(models.find(options.old_model)) if options.old_model else None
    return scored_alike(model, [inputs.sets["old"]])[0], inputs.scored("new")[0]


def run(inputs: Inputs, options: VersionOptions) -> VersionResult:
    old, new = both_versions(inputs, options)
    named = {
        f"{name}, {role}": value
        for role, each in (("old", old), ("new", new))
        for name, value in each.model.items()
    }
    return replace(compare(old, new, options), versions={"Shiftwatch": VERSION, **named})
