"""A robustness study. In a deployment study two sets are compared; otherwise each gets a panel of its own."""

from dataclasses import replace

from ...errors import InputError
from ...networks.default_encoder import default_encoder
from ..contract import Inputs
from ..samples import versions
from .result import RobustnessOptions, RobustnessResult
from .study import Study


def run(inputs: Inputs, options: RobustnessOptions) -> RobustnessResult:
    if options.study == "corruptions" and not options.corruptions:
        raise InputError("This study needs a corruption to try. Choose at least one.")
    study, sets = Study(options, inputs.model), inputs.images.values()
    result = RobustnessResult(
        study=options.study,
        features=options.features,
        balanced=options.balanced,
        seed=options.seed,
        notes=study.notes,
        model=inputs.request.model,
        versions=versions(default_encoder() if options.features == "encoder" else None, inputs.model),
    )
    if options.study == "deployment":
        return replace(result, panels=[study.against_deployment(*sets)])
    if options.study == "overlap":
        return replace(result, overlaps=list(map(study.overlap, sets)))
    return replace(result, panels=list(map(study.against_corruptions, sets)))
