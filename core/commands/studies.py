from collections.abc import Sequence
from itertools import product
from typing import Annotated

import typer

from ..shift.methods import METHODS
from ..shift.result import Settings
from ..shift.study_results import STUDIES
from . import options

Corruptions = Annotated[list[str] | None, typer.Option(help="Such as blur, blur=2,4 or exposure=0.6/0.8.")]


def csg(
    sets: Annotated[
        list[str], typer.Argument(help="Labelled sets; for 'deployment', the reference and one more.")
    ],
    study: Annotated[str, typer.Option(help=f"One of {', '.join(STUDIES)}.")] = "corruptions",
    features: Annotated[str, typer.Option(help="pixels or encoder.")] = "pixels",
    corruption: Corruptions = None,
    balanced: Annotated[
        bool, typer.Option("--balanced/--unbalanced", help="Equal sizes, or the paper's.")
    ] = True,
    cleanlab: Annotated[
        bool, typer.Option("--cleanlab", help="Compare with Cleanlab's non-IID score.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="A model, for its accuracy in each cell.")] = None,
    crop: options.Crop = False,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Robustness heatmaps by the cumulative spectral gradient, with a permutation test in each cell."""
    from ..images.corruptions import PAPER_KINDS, parse_corruptions
    from ..workflows.robustness import Study
    from ..workflows.studies import run_robustness
    from .common import model_named, resolve, show_run, working

    corruptions = [each for text in corruption or PAPER_KINDS for each in parse_corruptions(text)]
    with working("Robustness from the command line", output):
        settings = Study(features, balanced, seed, crop, cleanlab, corruptions, model_named(model))
        run = run_robustness(study, [resolve(source, reading) for source in sets], settings)
    show_run(run, output)


def power(
    reference: options.Reference,
    subgroup: Annotated[list[str] | None, typer.Option(metavar="COLUMN=GROUP", help="Such as sex=F.")] = None,
    corruption: Annotated[str | None, typer.Option(help="One corruption, such as blur=1.5.")] = None,
    mix: Annotated[str | None, typer.Option(help="Another set to mix in.")] = None,
    share: Annotated[list[float] | None, typer.Option(help="Of patients affected; by default all.")] = None,
    factor: Annotated[list[float] | None, typer.Option(help="Or the subgroup's over-representation.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help=f"Of {', '.join(METHODS)}; by default auto.")
    ] = None,
    network: Annotated[list[str] | None, typer.Option(help="Train end to end; repeat to compare.")] = None,
    resolution: Annotated[
        list[int] | None, typer.Option(help="For those networks; repeat to compare.")
    ] = None,
    size: Annotated[list[int] | None, typer.Option(help="Patients to test.")] = None,
    training_size: Annotated[list[int] | None, typer.Option(help="Patients to train on.")] = None,
    repeats: Annotated[int, typer.Option(help="Simulated tests for each point.")] = 60,
    epochs: options.Epochs = 25,
    alpha: options.Alpha = 0.05,
    model: options.Model = None,
    crop: options.Crop = False,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """How many patients a batch needs to detect a given shift."""
    from ..images.corruptions import one_corruption
    from ..workflows.planning import SIZES, TRAINING_SIZES
    from ..workflows.studies import run_planner
    from .common import conditions, model_named, resolve, show_run, working

    networks: Sequence[str | None] = network or (None,)
    resolutions: Sequence[int | None] = resolution or (None,)
    trainings = list(product(networks, resolutions))
    tests = [
        Settings(name, alpha, seed, None, crop, trained, pixels, epochs)
        for name in method or ["auto"]
        for trained, pixels in (trainings if name in METHODS and METHODS[name].trains else [(None, None)])
    ]
    shift = {
        "subgroup": conditions(subgroup, "--subgroup"),
        "corruption": one_corruption(corruption) if corruption else None,
        "shares": share or (),
        "factors": factor or (),
    }
    with working("Planner from the command line", output):
        run = run_planner(
            resolve(reference, reading),
            shift,
            resolve(mix, reading) if mix else None,
            tests,
            sizes=size or SIZES,
            training_sizes=training_size or TRAINING_SIZES,
            repeats=repeats,
            model=model_named(model),
        )
    show_run(run, output)
