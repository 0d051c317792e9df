from typing import Annotated

import typer

from ..shift.methods import METHODS
from ..shift.result import NETWORKS, Settings
from . import options

SHIFT_FOUND = 3


def test(
    reference: options.Reference,
    deployment: options.Deployment,
    patient: options.Patient = None,
    one_per_patient: options.OnePerPatient = False,
    patient_pattern: options.PatientPattern = None,
    column: options.Columns = None,
    day_first: options.DayFirst = None,
    reference_table: options.TableFile = None,
    deployment_table: options.TableFile = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "auto",
    alpha: options.Alpha = 0.05,
    seed: options.Seed = 0,
    permutations: Annotated[
        int | None, typer.Option(help="By default 999, or more at a strict alpha.")
    ] = None,
    crop: options.Crop = False,
    network: Annotated[str | None, typer.Option(help=f"Train end to end: {', '.join(NETWORKS)}.")] = None,
    resolution: Annotated[int | None, typer.Option(help="Pixels a side for end-to-end training.")] = None,
    epochs: Annotated[int, typer.Option(help="For the tests that train.")] = 25,
    pdf: options.Pdf = None,
    with_images: options.WithImages = False,
    fail_on_shift: Annotated[bool, typer.Option("--fail-on-shift", help="Exit with 3 on a shift.")] = False,
    json: options.Json = False,
) -> None:
    """Test whether the deployment images have shifted from the reference, and record the run."""
    from ..report.kinds import result_of
    from .common import reading_from, resolve, show_run, working

    settings = Settings(method.lower(), alpha, seed, permutations, crop, network, resolution, epochs)
    reading = reading_from(patient, one_per_patient, patient_pattern, column, day_first)
    with working("Shift test from the command line", pdf):
        sets = resolve(reference, reading, reference_table), resolve(deployment, reading, deployment_table)
        from ..workflows.shift import run_shift_test

        run = run_shift_test(*sets, settings)
    shifted = result_of(run).shifted
    show_run(run, as_json=json, pdf=pdf, with_images=with_images, shifted=shifted)
    if shifted and fail_on_shift:
        raise typer.Exit(SHIFT_FOUND)
