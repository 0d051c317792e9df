"""The settings that a model's weights need."""

from collections.abc import Callable

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.networks.model_settings import NORMALISATIONS, WITH_TRANSFORM_INPUT, ModelSettings
from shiftwatch.core.store.models import StoredModel

_OWN = "own"
_TRANSFORMS = {"As the pretrained weights need": None, "On": True, "Off": False}


def settings_form(stored: StoredModel | None, *, onnx: bool) -> Callable[[], ModelSettings]:
    """Returns a function, so that half-typed settings are judged only when the button is pressed."""
    known = stored.settings if stored else ModelSettings("timm", "", ("no", "yes"))
    key = stored.id if stored else "new"
    library, architecture = "onnx", ""
    if not onnx:
        left, right = st.columns(2)
        libraries = ["timm", "torchvision"]
        library = left.selectbox("Library", libraries, libraries.index(known.library), key=f"library {key}")
        architecture = right.text_input(
            "Architecture", known.architecture, placeholder="resnet50", key=f"name {key}"
        )
    left, middle, right = st.columns([2, 1, 2])
    classes = left.text_input(
        "Class names, with commas",
        ", ".join(known.classes) if stored else "",
        key=f"classes {key}",
        help="In the order of the outputs, spelled as the labels are. For a single output: the negative "
        "class, then the positive.",
    )
    size = middle.number_input("Input size in pixels", 16, 2048, known.size, key=f"size {key}")
    titles = {name: title for name, (title, *_) in NORMALISATIONS.items()} | {
        _OWN: "A mean and spread of my own"
    }
    current = next(
        (name for name, (_, *pair) in NORMALISATIONS.items() if pair == [known.mean, known.std]), _OWN
    )
    scheme = right.selectbox(
        "Normalisation", titles, list(titles).index(current), titles.__getitem__, key=f"scheme {key}"
    )
    typed = [
        place.text_input(title, " ".join(f"{value:g}" for value in values), key=f"{title} {key}")
        for place, title, values in zip(
            st.columns(2), ("Mean", "Spread"), (known.mean, known.std), strict=True
        )
        if scheme == _OWN
    ]
    crop = st.toggle(
        "It was trained on fundus photographs cropped to their circle", known.crop, key=f"crop {key}"
    )
    probabilities = onnx and st.toggle(
        "Its outputs are probabilities already", known.probabilities, key=f"ends {key}"
    )
    transform, output = None, ""
    if library == "torchvision" and architecture.strip().split(".")[0] in WITH_TRANSFORM_INPUT:
        choice = st.radio(
            "torchvision's transform_input",
            _TRANSFORMS,
            list(_TRANSFORMS.values()).index(known.transform_input),
            key=f"transform {key}",
            horizontal=True,
            help="A network that began from torchvision's pretrained weights rescales its input. Choose Off "
            "for one that was trained from scratch.",
        )
        transform = _TRANSFORMS[choice]
    if onnx:
        output = st.text_input(
            "Output to use",
            known.output,
            placeholder="Only if several could be the scores",
            key=f"output {key}",
        )

    def settings() -> ModelSettings:
        mean, std = map(_numbers, typed) if typed else NORMALISATIONS[scheme][1:]
        names = tuple(name.strip() for name in classes.split(","))
        return ModelSettings(
            library,
            architecture.strip(),
            names,
            size=size,
            mean=mean,
            std=std,
            crop=crop,
            probabilities=probabilities,
            transform_input=transform,
            output=output.strip(),
        )

    return settings


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.replace(", ", " ").split())
    except ValueError as error:
        raise InputError(f"'{text}' is not a list of numbers. Type them like this: 0.5 0.5 0.5") from error
