from typing import Annotated

import typer

from ..triage.result import RULES, FitSettings, Policy
from . import options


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
    crop: options.Crop = False,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    output: options.Output = options.OUTPUT,
) -> None:
    """Route each image: trust it, send it to a person, or discard it."""
    from ..workflows.history import run_table
    from ..workflows.triage import run_triage
    from .common import model_named, resolve, show_run, working

    settings, policy = FitSettings(seed, crop, network, resolution, epochs), Policy(review_share, rule)
    with working("Triage from the command line", output):
        sets = resolve(reference, reading), resolve(deployment, reading)
        # Outliers need no patients, and have none of the reference's columns.
        near, far = (
            resolve(source, options.READING) if source else None for source in (other_domain, unrelated)
        )
        run = run_triage(*sets, settings, policy, other_domain=near, unrelated=far, model=model_named(model))
    show_run(run, output, routes=run_table(run).to_dict("records"))
