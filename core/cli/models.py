from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..networks.model_settings import NORMALISATIONS, ModelSettings
from ..wording import listing
from . import options

Name = Annotated[str, typer.Option(help="The model's name in the workspace.")]


def models(json: options.Json = False) -> None:
    """List the workspace's models."""
    from ..render.terminal import print_rows
    from ..store.models import Models
    from ..store.workspace import Workspace

    rows = [
        {
            "name": m.name,
            "kind": m.settings.library,
            "classes": ", ".join(m.settings.classes),
            "hash": m.weights_hash,
        }
        for m in Models(Workspace.open()).all()
    ]
    print_rows(rows, json)


def add_model(
    file: Annotated[
        Path, typer.Argument(help="safetensors, a state dict or ONNX.", exists=True, dir_okay=False)
    ],
    classes: Annotated[str, typer.Option(help="Names in the order of the outputs, with commas.")],
    architecture: Annotated[str, typer.Option(help="Such as resnet50. None for ONNX.")] = "",
    library: Annotated[str, typer.Option(help="timm or torchvision.")] = "timm",
    size: Annotated[int, typer.Option(help="Pixels a side.")] = 224,
    normalisation: Annotated[str, typer.Option(help=f"One of {', '.join(NORMALISATIONS)}.")] = "imagenet",
    mean: Annotated[tuple[float, float, float] | None, typer.Option(help="Or a mean of your own.")] = None,
    std: Annotated[tuple[float, float, float] | None, typer.Option(help="And its spread.")] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="It ends in softmax or sigmoid.")
    ] = False,
    transform_input: Annotated[
        bool | None,
        typer.Option(
            help="torchvision's option for GoogLeNet and Inception. By default as their pretrained weights need."
        ),
    ] = None,
    output: Annotated[str, typer.Option(help="The ONNX output with the scores, if several could be.")] = "",
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    name: Name = "",
    json: options.Json = False,
) -> None:
    """Add the monitored model's weights."""
    from ..store.models import Models
    from ..store.workspace import Workspace

    if normalisation not in NORMALISATIONS:
        raise InputError(
            f"The normalisation must be one of {listing(NORMALISATIONS)}, not '{normalisation}'."
        )
    _, usual_mean, usual_std = NORMALISATIONS[normalisation]
    names = tuple(part.strip() for part in classes.split(","))
    kind = library if architecture else "onnx"
    settings = ModelSettings(
        kind,
        architecture,
        names,
        size=size,
        mean=mean or usual_mean,
        std=std or usual_std,
        **vars(preprocessing),
        probabilities=probabilities,
        transform_input=transform_input,
        output=output,
    )
    with file.open("rb") as content:
        Models(Workspace.open()).add(content, file.name, name or file.stem, settings)
    models(json)


def stand_in(
    reference: options.Reference,
    name: Name = "",
    network: options.Network = None,
    resolution: Annotated[int, typer.Option(help="Pixels a side for end-to-end training.")] = 512,
    epochs: options.Epochs = 25,
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    seed: options.Seed = 0,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Train a stand-in for the monitored model on the reference's labels."""
    from ..cases.image_set import images_of
    from ..store.models import Models
    from ..store.sets import Sets
    from .common import resolve, working

    with working("Training a stand-in from the command line") as workspace:
        stored = resolve(workspace, reference, reading)
        Models(workspace).add_stand_in(
            images_of(Sets(workspace).open(stored)),
            name,
            set_id=stored.id,
            network=network,
            resolution=resolution,
            epochs=epochs,
            **vars(preprocessing),
            seed=seed,
        )
    models(json)


def weights(
    folder: Annotated[Path, typer.Argument(help="For SHIFTWATCH_WEIGHTS.")], json: options.Json = False
) -> None:
    """Download the pretrained weights into a folder, for a machine without a network."""
    from ..networks.weight_files import copy_pretrained
    from ..render.terminal import print_rows

    print_rows([{"file": str(path)} for path in copy_pretrained(folder)], json)
