"""A command for each check. Each imports its work when run, so that --help is quick."""

from collections.abc import Sequence
from itertools import product
from typing import Annotated

import typer

from ..cases.judging.task import task_of
from ..cases.pixels.corruptions import PAPER_KINDS, one_corruption, parse_corruptions
from ..checks.attention.result import CAM_METHODS, AttentionOptions
from ..checks.robustness.result import STUDIES, RobustnessOptions
from ..checks.sample_size.result import OTHER_ROLE, SIZES, TRAINING_SIZES, PlannedShift, SampleSizeOptions
from ..checks.shift.catalogue import METHODS
from ..checks.shift.settings import Settings, ShiftOptions
from ..checks.subgroups.result import SubgroupOptions
from ..checks.triage.result import OUTLIER_ROLES, RULES, FitSettings, Policy, TriageOptions
from ..checks.versions.result import VersionOptions
from . import audits, options
from .exit_status import exit_if

Corruptions = Annotated[list[str] | None, typer.Option(help="Such as blur, blur=2,4 or exposure=0.6/0.8.")]


def test(
    reference: options.Reference,
    deployment: options.Deployment,
    reference_table: options.TableFile = None,
    deployment_table: options.TableFile = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "auto",
    effort: options.Effort = None,
    alpha: options.Alpha = 0.05,
    seed: options.Seed = 0,
    attribute: options.Attributes = None,
    permutations: Annotated[
        int | None, typer.Option(help="By default 999, or more at a strict alpha.")
    ] = None,
    preprocessing: options.Preprocessing = options.PREPROCESSING,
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
    """Test whether the deployment set has shifted from the reference, and record the run."""
    from ..checks.shift.check import SHIFT
    from .common import Given, counted, run_and_show, thresholds

    settings = Settings(
        method.lower(),
        alpha,
        seed,
        permutations,
        network=network,
        resolution=resolution,
        epochs=epochs,
        attributes=counted(attribute),
        effort=effort and effort.lower(),
        **vars(preprocessing),
    )
    sets = {
        "reference": Given(reference, reading, reference_table),
        "deployment": Given(deployment, reading, deployment_table),
    }
    chosen = ShiftOptions(settings, task_of(positive or [], positive_from, thresholds(threshold)))
    exit_if(fail_on_shift, [run_and_show(SHIFT, sets, chosen, model, output).level])


def subgroups(
    reference: options.Reference,
    deployment: Annotated[str | None, typer.Argument(help="A second set, to stand beside it.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="A column, or two to cross: sex,age. By default each attribute.")
    ] = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    threshold: options.Threshold = None,
    claim: options.Claims = None,
    condition: options.Conditions = None,
    reference_table: options.TableFile = None,
    deployment_table: options.TableFile = None,
    model: options.Model = None,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """The model's performance in each subgroup, with intervals by patient."""
    from ..checks.subgroups.check import SUBGROUPS
    from .common import Given, numbers, run_and_show, thresholds

    task = task_of(
        positive or [], positive_from, thresholds(threshold), negative or [], unknown or [], condition or []
    )
    chosen = SubgroupOptions(
        [text.split(",") for text in by] if by else None, task, numbers(claim, "--claim")
    )
    sets = {
        "reference": Given(reference, reading, reference_table),
        "deployment": Given(deployment, reading, deployment_table),
    }
    exit_if(fail_on_shift, [run_and_show(SUBGROUPS, sets, chosen, model, output).level])


def triage(
    reference: options.Reference,
    deployment: options.Deployment,
    other_domain: Annotated[
        str | None, typer.Option(help="Images of the same kind from another source.")
    ] = None,
    unrelated: Annotated[str | None, typer.Option(help="Images that the model should never get.")] = None,
    review_share: Annotated[
        float, typer.Option(help="The share of normal images that may go to review.")
    ] = 0.05,
    rule: Annotated[str, typer.Option(help=f"One of {', '.join(RULES)}.")] = "combined",
    model: options.Model = None,
    network: options.Network = None,
    resolution: Annotated[int, typer.Option(help="Pixels a side for end-to-end training.")] = 256,
    epochs: options.Epochs = 25,
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Route each image: trust it, send it to a person, or discard it."""
    from ..checks.triage.check import TRIAGE
    from .common import Given, run_and_show

    settings = FitSettings(seed, network, resolution, epochs, **vars(preprocessing))
    sets = {"reference": Given(reference, reading), "deployment": Given(deployment, reading)}
    # Outliers need no patients, and have none of the reference's columns.
    sets |= zip(OUTLIER_ROLES, (Given(other_domain), Given(unrelated)), strict=True)
    run_and_show(TRIAGE, sets, TriageOptions(settings, Policy(review_share, rule)), model, output)


def attention(
    reference: options.Reference,
    deployment: Annotated[
        str | None, typer.Argument(help="A second set. With a model it is optional.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A model's name. Without one: where the sets differ.")
    ] = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(CAM_METHODS)}.")] = "gradcam",
    target: Annotated[str | None, typer.Option("--class", help="By default each image's likeliest.")] = None,
    reference_image: Annotated[list[str] | None, typer.Option(help="A file to map.")] = None,
    deployment_image: Annotated[list[str] | None, typer.Option(help="A file to map.")] = None,
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Attention maps, reference beside deployment. To see them, use --pdf with --with-images."""
    from ..checks.attention.check import ATTENTION
    from .common import Given, run_and_show

    files = {"reference": reference_image or [], "deployment": deployment_image or []}
    sets = {"reference": Given(reference, reading), "deployment": Given(deployment, reading)}
    run_and_show(
        ATTENTION, sets, AttentionOptions(method, target, files, **vars(preprocessing)), model, output
    )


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
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Robustness heatmaps by the cumulative spectral gradient, with a permutation test in each cell."""
    from ..checks.robustness.check import ROBUSTNESS
    from .common import Given, run_and_show

    corruptions = [each for text in corruption or PAPER_KINDS for each in parse_corruptions(text)]
    chosen = RobustnessOptions(study, features, balanced, seed, cleanlab, corruptions, **vars(preprocessing))
    given = {role: Given(source, reading) for role, source in zip(chosen.roles(len(sets)), sets, strict=True)}
    run_and_show(ROBUSTNESS, given, chosen, None if study == "overlap" else model, output)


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
    effort: options.Effort = None,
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
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """How many patients a batch needs to detect a given shift."""
    from ..checks.sample_size.check import SAMPLE_SIZE
    from .common import Given, conditions, run_and_show

    networks: Sequence[str | None] = network or (None,)
    resolutions: Sequence[int | None] = resolution or (None,)
    trainings = list(product(networks, resolutions))
    tests = [
        Settings(
            name,
            alpha,
            seed,
            network=trained,
            resolution=pixels,
            epochs=epochs,
            effort=effort and effort.lower() if name == "auto" or "auto" not in (method or ()) else None,
            **vars(preprocessing),
        )
        for name in method or ["auto"]
        for trained, pixels in (trainings if name in METHODS and METHODS[name].trains else [(None, None)])
    ]
    fault = one_corruption(corruption) if corruption else None
    shift = PlannedShift(conditions(subgroup, "--subgroup"), fault, share or (), factor or ())
    chosen = SampleSizeOptions(shift, tests, size or SIZES, training_size or TRAINING_SIZES, repeats)
    run_and_show(
        SAMPLE_SIZE,
        {"reference": Given(reference, reading), OTHER_ROLE: Given(mix, reading)},
        chosen,
        model,
        output,
    )


def versions(
    old: Annotated[str, typer.Argument(help="The old version's results, or the images that both ran on.")],
    new: Annotated[str, typer.Argument(help="The new version's results for the same cases.")],
    margin: Annotated[
        float, typer.Option(help="How much worse the new version may be: 0.05 is 5 points.")
    ] = 0.05,
    threshold: options.Threshold = None,
    new_threshold: Annotated[float | None, typer.Option(help="If the new version has another.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="A column, or two to cross. By default each attribute.")
    ] = None,
    by_order: Annotated[
        bool,
        typer.Option(
            "--by-order", help="The tables list the same cases in the same order, under other names."
        ),
    ] = False,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    condition: options.Conditions = None,
    old_table: options.TableFile = None,
    new_table: options.TableFile = None,
    old_model: options.Model = None,
    new_model: options.Model = None,
    audit: Annotated[
        int | None, typer.Option(help="Instead, draw this many cases for an audit of the difference.")
    ] = None,
    question: audits.Question = "",
    graders: audits.Graders = 1,
    seed: audits.AuditSeed = None,
    worklist: audits.Worklist = None,
    cases: options.CasesFile = None,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Whether a new version of the device does at least as well as the old one on the same cases."""
    from ..checks.versions.audit import subject_of_versions
    from ..checks.versions.check import VERSIONS
    from ..store.workspace import Workspace
    from .common import Given, model_id, request_of, run_and_show, thresholds, working

    task = task_of(
        positive or [], positive_from, thresholds(threshold), negative or [], unknown or [], condition or []
    )
    groupings = [text.split(",") for text in by] if by else None
    chosen = VersionOptions(
        task, new_threshold, margin, groupings, model_id(Workspace.open(), old_model), by_order
    )
    sets = {"old": Given(old, reading, old_table), "new": Given(new, reading, new_table)}
    if audit is None:
        return exit_if(fail_on_shift, [run_and_show(VERSIONS, sets, chosen, new_model, output, cases).level])
    with working("An audit from the command line", output, worklist) as workspace:
        subject = subject_of_versions(
            workspace, request_of(workspace, VERSIONS, sets, chosen, new_model), chosen
        )
    return audits.draw(workspace, subject.asking(question), audit, seed, graders, worklist, output.json)
