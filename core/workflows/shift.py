"""Run a shift test on two of the workspace's sets, and record it."""

from ..images.imageset import decoded_alike
from ..impact.result import Task
from ..networks.encoder import Encoder
from ..networks.models import Model
from ..runs import Run
from ..shift.result import Settings
from .compare import compare_sets
from .history import record
from .sets import StoredSet, open_set, summarise


def run_shift_test(
    reference: StoredSet,
    deployment: StoredSet,
    settings: Settings,
    encoder: Encoder | None = None,
    model: Model | None = None,
    task: Task | None = None,
) -> Run:
    first, second = open_set(reference), open_set(deployment)
    if model:
        first, second = map(model.score, decoded_alike(first, second))
    result = compare_sets(first, second, settings, encoder, task)
    sets = [summarise("reference", reference, first), summarise("deployment", deployment, second)]
    return record("shift", f"{sets[1].name} against {sets[0].name}", sets, result)
