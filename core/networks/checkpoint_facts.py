"""What a file of weights shows of itself, so that nobody has to type it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from .model_settings import ModelSettings

_CLASS_NOTES = ("classes", "class_names", "label_names", "id2label", "class_to_idx")
_ARCHITECTURE_NOTES = ("architecture", "arch")


@dataclass(frozen=True)
class CheckpointFacts:
    """Empty where the file does not show it."""

    library: str = ""
    architecture: str = ""
    outputs: int = 0
    classes: tuple[str, ...] = ()


def facts_of_checkpoint(path: Path) -> CheckpointFacts:
    from .architectures import recognised, without_auxiliary_heads
    from .weights import read_checkpoint

    state, notes = read_checkpoint(path)
    classes = next((_names(notes[key]) for key in _CLASS_NOTES if key in notes), ())
    hint = next((notes[key] for key in _ARCHITECTURE_NOTES if isinstance(notes.get(key), str)), "")
    if not (
        found := recognised(without_auxiliary_heads(state), ModelSettings("timm", "", ("no", "yes")), hint)
    ):
        return CheckpointFacts(classes=classes)
    settings, outputs = found
    fitting = classes if len(classes) == max(outputs, 2) else ()
    return CheckpointFacts(settings.library, settings.architecture, outputs, fitting)


def _names(note: Any) -> tuple[str, ...]:
    """From a list, or a mapping between names and positions. safetensors holds either as text."""
    if isinstance(note, str):
        with suppress(msgspec.DecodeError):
            note = msgspec.json.decode(note)
    if isinstance(note, dict):
        places = (
            note if all(isinstance(each, int) for each in note.values()) else {n: p for p, n in note.items()}
        )
        note = sorted(places, key=lambda name: str(places[name]).zfill(9))
    names = note.split(",") if isinstance(note, str) else note if isinstance(note, list | tuple) else ()
    return tuple(str(name).strip() for name in names)
