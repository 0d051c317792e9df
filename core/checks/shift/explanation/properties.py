"""The plain changes to images that an explanation can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PropertyChange:
    subject: str
    words: str
    signs: tuple[tuple[str, bool], ...]
    """The measures that it moves, each with True for upwards."""
    corruption: tuple[str, tuple[float, ...]] | None = None
    """How to imitate it."""


PROPERTY_CHANGES = (
    PropertyChange("brightness", "are darker", (("brightness", False),), ("exposure", (0.7, 1))),
    PropertyChange("brightness", "are brighter", (("brightness", True),), ("exposure", (1.25, 1))),
    PropertyChange("brightness", "are darker", (("brightness", False),), ("gamma", (1.3,))),
    PropertyChange("brightness", "are brighter", (("brightness", True),), ("gamma", (0.75,))),
    PropertyChange("contrast", "have less contrast", (("contrast", False),), ("exposure", (1, 0.7))),
    PropertyChange("contrast", "have more contrast", (("contrast", True),), ("exposure", (1, 1.3))),
    PropertyChange(
        "colour", "have a red cast", (("redness", True), ("blueness", False)), ("colour", (1.15, 0.87))
    ),
    PropertyChange(
        "colour", "have a blue cast", (("redness", False), ("blueness", True)), ("colour", (0.87, 1.15))
    ),
    PropertyChange(
        "colour", "have a green cast", (("redness", False), ("blueness", False)), ("colour", (0.87, 0.87))
    ),
    PropertyChange(
        "colour", "have a purple cast", (("redness", True), ("blueness", True)), ("colour", (1.15, 1.15))
    ),
    PropertyChange(
        "sharpness", "are more blurred", (("sharpness", False), ("noise", False)), ("blur", (0.7,))
    ),
    PropertyChange("sharpness", "are sharper", (("sharpness", True),), ("sharpness", (2.5,))),
    PropertyChange("noise", "are noisier", (("noise", True),), ("noise", (4,))),
    PropertyChange("size", "are smaller in size", (("size", False),)),
    PropertyChange("size", "are larger in size", (("size", True),)),
)
