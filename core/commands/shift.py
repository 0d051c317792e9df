from typing import Annotated

import typer

from ..impact.result import Task
from ..shift.methods import METHODS
from ..shift.result import Settings
from . import options

SHIFT_FOUND = 3


def test(
    reference: options.Reference,
    deployment: options.Deployment,
    reference_table: options.TableFile = None,
    deployment_table: options.TableFile = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "auto",
    alpha: options.Alpha = 0.05,
    seed: options.Seed = 0,
    permutations: Annotated[
        int | None, typer.Option(help="By default 999, or more at a strict alpha.")
    ] = None,
    crop: options.Crop = False,
    model: options.Model = None,
    threshold: options.Threshold = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    network: options.Network = None,
    resolution: options.Resolution = None,
    epochs: options.Epochs = 25,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Test whether the deployment images have shifted from the reference, and record the run."""
    from ..report.kinds import result_of
    from .common import model_named, resolve, show_run, working

    settings = Settings(method.lower(), alpha, seed, permutations, crop, network, resolution, epochs)
    with working("Shift test from the command line", output):
        sets = resolve(reference, reading, reference_table), resolve(deployment, reading, deployment_table)
        from ..workflows.shift import run_shift_test

        run = run_shift_test(
            *sets, settings, model=model_named(model), task=Task(positive or [], positive_from, threshold)
        )
    show_run(run, output)
    if fail_on_shift and result_of(run).shifted:
        raise typer.Exit(SHIFT_FOUND)
