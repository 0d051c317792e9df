"""The settings that a model's weights need."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from shiftwatch.core.errors import InputError
from shiftwatch.core.home import Scratch
from shiftwatch.core.networks.checkpoint_facts import CheckpointFacts, facts_of_checkpoint
from shiftwatch.core.networks.model_settings import (
    NORMALISATIONS,
    USUAL_ARCHITECTURES,
    WITH_TRANSFORM_INPUT,
    ModelSettings,
    architecture_key,
)
from shiftwatch.core.wording import count

from .session import workspace
from .text import plain

_OWN = "own"
_TRANSFORMS = {"As the pretrained weights need": None, "On": True, "Off": False}


def upload_form(file: UploadedFile) -> Callable[[], ModelSettings]:
    """Filled in with what the file shows of itself."""
    known = ModelSettings("onnx", "", ("no", "yes"))
    if file.name.lower().endswith(".onnx"):
        return settings_form(known, file.file_id, classes=())
    facts = _facts(file.file_id, file)
    if facts.outputs:
        names = (
            "two class names, the negative first"
            if facts.outputs == 1
            else count(facts.outputs, "class name")
        )
        st.markdown(
            plain(
                f"The file fits {facts.architecture}. It has {count(facts.outputs, 'output')}, so it needs {names}."
            )
        )
    else:
        st.markdown("The file fits none of the usual architectures. Type the name that its library gives it.")
    known = replace(known, library=facts.library or "timm", architecture=facts.architecture)
    return settings_form(known, file.file_id, classes=facts.classes)


@st.cache_data(max_entries=8, show_spinner="Reading the file")
def _facts(file_id: str, _file: UploadedFile) -> CheckpointFacts:
    with Scratch(workspace().home) as folder:
        (path := folder / Path(_file.name).name).write_bytes(_file.getvalue())
        return facts_of_checkpoint(path)


def settings_form(
    known: ModelSettings, key: str, *, classes: Sequence[str] | None = None
) -> Callable[[], ModelSettings]:
    """Returns a function, so that half-typed settings are judged only when the button is pressed."""
    library, architecture = "onnx", ""
    if not (onnx := known.library == "onnx"):
        left, right = st.columns(2)
        libraries = list(USUAL_ARCHITECTURES)
        library = left.selectbox("Library", libraries, libraries.index(known.library), key=f"library {key}")
        offered = list(dict.fromkeys(filter(None, [known.architecture, *USUAL_ARCHITECTURES[library]])))
        architecture = (
            right.selectbox(
                "Architecture",
                offered,
                0 if known.architecture else None,
                placeholder="Choose or type one",
                accept_new_options=True,
                key=f"name {key}",
            )
            or ""
        )
    left, middle, right = st.columns([2, 1, 2])
    class_names = left.text_input(
        "Class names, with commas",
        ", ".join(known.classes if classes is None else classes),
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
    if library == "torchvision" and architecture_key(architecture) in WITH_TRANSFORM_INPUT:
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
        names = tuple(name.strip() for name in class_names.split(","))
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
