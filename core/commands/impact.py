from typing import Annotated

import typer

from ..views import CAM_METHODS
from . import options
from .shift import SHIFT_FOUND


def subgroups(
    reference: options.Reference,
    deployment: Annotated[str | None, typer.Argument(help="A second set, to stand beside it.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="A column, or two to cross: sex,age. By default all.")
    ] = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    threshold: options.Threshold = None,
    claim: options.Claims = None,
    model: options.Model = None,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """The model's performance in each subgroup, with intervals by patient."""
    from ..images.groups import groupable_columns
    from ..impact.result import Task
    from ..workflows.sets import open_set
    from ..workflows.subgroups import run_subgroups
    from .common import model_named, numbers, resolve, show_run, working

    with working("Subgroups from the command line", output):
        first, second = resolve(reference, reading), resolve(deployment, reading) if deployment else None
        groupings = [text.split(",") for text in by or groupable_columns(open_set(first).table)]
        task = Task(positive or [], positive_from, threshold, negative or [], unknown or [])
        run = run_subgroups(first, second, groupings, task, numbers(claim, "--claim"), model_named(model))
    show_run(run, output)
    if fail_on_shift and run.level and run.level.needs_a_person:
        raise typer.Exit(SHIFT_FOUND)


def attention(
    reference: options.Reference,
    deployment: options.Deployment,
    model: Annotated[
        str | None, typer.Option(help="A model's name. Without one: where the sets differ.")
    ] = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(CAM_METHODS)}.")] = "gradcam",
    target: Annotated[str | None, typer.Option("--class", help="By default each image's likeliest.")] = None,
    reference_image: Annotated[list[str] | None, typer.Option(help="A file to map.")] = None,
    deployment_image: Annotated[list[str] | None, typer.Option(help="A file to map.")] = None,
    crop: options.Crop = False,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Attention maps, reference beside deployment. To see them, use --pdf with --with-images."""
    from ..workflows.attention import run_attention
    from .common import model_named, resolve, show_run, working

    with working("Attention maps from the command line", output):
        sets = resolve(reference, reading), resolve(deployment, reading)
        files = reference_image or [], deployment_image or []
        run = run_attention(*sets, model_named(model), method=method, target=target, files=files, crop=crop)
    show_run(run, output)
