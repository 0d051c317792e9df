"""A first look at a model's predictions."""

from typing import TYPE_CHECKING

import numpy as np

from ..cases.image_set import ImageSet
from ..cases.views import View
from ..wording import class_key, count, group_name, listing

if TYPE_CHECKING:
    from .models import Model

_PREVIEWED = 48


def preview(model: "Model", images: ImageSet) -> tuple[list[View], list[str]]:
    """Predictions for a few images, and remarks that would give a wrong setting away."""
    some = images.select(np.random.default_rng(0).permutation(len(images))[:_PREVIEWED])
    chances, classes = model.probabilities(some), model.settings.classes
    answers = [classes[best] for best in chances.argmax(axis=1)]
    labels = some.labels.dropna().map(group_name).to_dict()
    views = [
        View(
            some.picture(row),
            f"Model: {answer} ({chances[row].max():.0%})"
            + (f"\nLabel: {labels[row]}" if row in labels else ""),
        )
        for row, answer in enumerate(answers[:12])
    ]
    remarks = []
    known = set(map(class_key, classes))
    comparable = {row: label for row, label in labels.items() if class_key(label) in known}
    if comparable:
        agreed = sum(class_key(answers[row]) == class_key(label) for row, label in comparable.items())
        remarks.append(
            f"The model agrees with the label on {agreed} of {len(comparable)} images chosen at random."
        )
    if foreign := sorted({label for row, label in labels.items() if row not in comparable}):
        remarks.append(
            f"{count(len(labels) - len(comparable), 'image')} could not be compared: this set has the labels "
            f"{listing(foreign)}, and the model's classes are {listing(classes, most=12)}. If they mean the same, "
            "change the class names under Settings. Otherwise choose another set."
        )
    if len(set(answers)) == 1 and len(answers) >= 12:
        remarks.append(
            f"It answers '{answers[0]}' for all {len(answers)}. Check the normalisation and the input size."
        )
    return views, remarks
