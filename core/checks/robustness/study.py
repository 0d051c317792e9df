"""The robustness study on image sets (after the CSG paper). Stores nothing but the feature cache."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ... import progress
from ...cases.groups import groups_of
from ...cases.image_set import ImageSet, decoded_alike
from ...cases.network_input import corrupted, small, squared
from ...cases.pixels.corruptions import UNCHANGED, Corruption
from ...cases.pixels.recent import WORKING_SIZE
from ...cases.views import View
from ...errors import InputError
from ...networks.default_encoder import default_encoder
from ...networks.features import encode
from ...networks.scaling import Scaling
from ...parallel import chunks, in_order
from ...stats.limits import FEWEST_PATIENTS
from ...stats.sample import Sample
from ...wording import class_key, group_key
from .coordinates import Coordinates
from .csg import NeighbourTest, csg, csg_between, neighbour_test
from .non_iid import non_iid_score
from .result import CLEAN, WHOLE, Cell, Examples, Overlap, Panel, RobustnessOptions

if TYPE_CHECKING:
    from ...networks.models import Model

_LARGEST_SIDE = 64
_REPEATS = 5
_EXAMPLES = 6
_MOST_CLASSES = 50
_MOST_FOR_ACCURACY, _MOST_FOR_CLEANLAB = 250, 1000


@dataclass(frozen=True)
class Study:
    options: RobustnessOptions = field(default_factory=RobustnessOptions)
    model: "Model | None" = None
    notes: list[str] = field(default_factory=list)

    def against_corruptions(self, images: ImageSet) -> Panel:
        """Each class of the reference part against the same class of the held-out part, corrupted."""
        reference, held_out = self._parted(images.without_rare_labels())
        columns = {CLEAN: None} | {corruption.title: corruption for corruption in self.options.corruptions}
        previews = [
            View(held_out.picture(0), title, (c.kind, c.level) if c else None) for title, c in columns.items()
        ]
        cells = self._cells(reference, held_out, columns, images.recorded_name, against_clean=True)
        examples = _examples(reference, held_out)
        return Panel(images.recorded_name, cells, previews, against_clean=True, examples=examples)

    def against_deployment(self, reference: ImageSet, deployment: ImageSet) -> Panel:
        sets = decoded_alike(reference.without_rare_labels(), deployment.without_rare_labels())
        name, other = reference.recorded_name, deployment.recorded_name
        whole = [replace(images, table=images.table.assign(label=WHOLE)) for images in sets]
        cells = replace(self, model=None)._cells(whole[0], whole[1], {other: None}, name)
        examples = _examples(*whole)
        if all(images.labelled.any() for images in sets):
            examples |= _examples(*sets)
            cells += self._cells(sets[0], sets[1], {other: None}, name)
        else:
            self.notes.append(
                "A comparison by class needs labels in both sets, so only the whole sets are compared."
            )
        return Panel(f"{other} against {name}", cells, examples=examples)

    def overlap(self, images: ImageSet) -> Overlap:
        name, images = images.recorded_name, images.without_rare_labels()
        images = _in_content_order(images.select(_classes(images).notna()))
        classes, rng = _classes(images), np.random.default_rng(self.options.seed)
        sample, codes = self.sample(images, _side(images)), classes.cat.codes.to_numpy()
        features, smallest = self._scaled(sample, sample).features, classes.value_counts().min()
        found = []
        for repeat in range(_REPEATS):
            progress.report("Measuring the overlap of classes", repeat, _REPEATS)
            turn = pd.Series(rng.random(len(codes))).groupby(codes).rank().to_numpy()
            rows = turn <= (max(smallest, 20) if self.options.balanced else len(codes))
            seed = self.options.seed + repeat
            found.append(csg(features[rows], codes[rows], seed=seed, patients=sample.patients[rows]))
        scores = [each.score for each in found]
        return Overlap(
            title=name,
            classes=list(classes.cat.categories),
            score=float(np.mean(scores)),
            spread=float(np.std(scores, ddof=1)),
            similarity=np.mean([each.similarity for each in found], axis=0).tolist(),
            spectrum=np.mean([each.spectrum for each in found], axis=0).tolist(),
        )

    def _parted(self, images: ImageSet) -> tuple[ImageSet, ImageSet]:
        images = _in_content_order(images)
        patient = pd.factorize(images.patient_keys())[0]
        split = images.table.get("split", pd.Series(dtype=str)).map(group_key)
        if {"train", "test"} <= set(split):
            self.notes.append(
                f"In '{images.recorded_name}', the training split is the reference and the test split is held out."
            )
            return images.select(split == "train"), images.select(split == "test")
        held_out = np.random.default_rng(self.options.seed).permutation(patient.max() + 1)[patient] % 2 == 1
        return images.select(~held_out), images.select(held_out)

    def _cells(
        self,
        reference: ImageSet,
        other: ImageSet,
        columns: dict[str, Corruption | None],
        name: str,
        *,
        against_clean: bool = False,
    ) -> list[Cell]:
        """With `against_clean`, a cell's test compares the same images with and without the corruption.

        Against the reference it would also find whatever tells the two splits apart, such as unnamed patients.
        """
        first, second = _classes(reference), _classes(other, like=reference)
        rng, cells, size = np.random.default_rng(self.options.seed), list[Cell](), _side(reference)
        for row in second.cat.categories:
            sides = (
                _in_content_order(reference.select(first == row)),
                _in_content_order(other.select(second == row)),
            )
            counts = len(sides[0]), len(sides[1])
            if min(len(set(side.patient_keys())) for side in sides) < FEWEST_PATIENTS:
                cells += [Cell(row, column, counts) for column in columns]
                continue
            raw = self.sample(sides[0], size)
            fixed = self._scaled(raw, raw), self._scaled(self.sample(sides[1], size), raw)
            coordinates = Coordinates(*(each.features for each in fixed))
            for column, corruption in columns.items():
                progress.report(f"Comparing {name}", len(cells), len(columns) * len(second.cat.categories))
                with progress.muted():
                    own = fixed[1]
                    if corruption:
                        own = self._scaled(self.sample(sides[1].with_corruption(corruption), size), raw)
                    clean, unchanged, changed = (
                        replace(each, features=values)
                        for each, values in zip((*fixed, own), coordinates.beside(own.features), strict=True)
                    )
                    baseline = unchanged if against_clean else clean
                    scores = csg_between(
                        clean, changed, rng, balanced=self.options.balanced, repeats=_REPEATS
                    )
                    is_baseline = against_clean and not corruption
                    test = NeighbourTest(1.0, 0.0) if is_baseline else neighbour_test(baseline, changed, rng)
                    cell = Cell(
                        row=row,
                        column=column,
                        images=counts,
                        csg=float(scores.mean()),
                        spread=float(scores.std(ddof=1)),
                        pvalue=test.pvalue,
                        distance=test.distance,
                        accuracy=self._accuracy(sides[1], corruption, row),
                        non_iid=self._non_iid(fixed[0], own),
                    )
                cells.append(cell)
        return cells

    def sample(self, images: ImageSet, size: int) -> Sample:
        images = images.prepared_as(self.options)
        if self.options.features == "encoder":
            features = encode(images, default_encoder()).stages
        else:
            features = _pixels(images, size)
        return Sample(
            pd.util.hash_array(images.patient_keys()), images.records["picture"].to_numpy(object), features
        )

    def _scaled(self, sample: Sample, like: Sample) -> Sample:
        if self.options.features == "pixels":
            return sample
        # Only each stage's overall size is evened out: a scale for each channel would favour `like`.
        return replace(sample, features=Scaling.by_stage(like.features)(sample.features))

    def _accuracy(self, images: ImageSet, corruption: Corruption | None, label: str) -> float | None:
        if self.model is None:
            return None
        keys = [class_key(name) for name in self.model.settings.classes]
        if class_key(label) not in keys:
            raise InputError(
                f"{self.model.name} has no class '{label}'. Choose a model with this set's classes."
            )
        some = images.select(range(len(images))[:_MOST_FOR_ACCURACY]).with_corruption(corruption or UNCHANGED)
        return float((self.model.probabilities(some).argmax(axis=1) == keys.index(class_key(label))).mean())

    def _non_iid(self, first: Sample, second: Sample) -> float | None:
        if not self.options.cleanlab:
            return None
        return non_iid_score(first.features[:_MOST_FOR_CLEANLAB], second.features[:_MOST_FOR_CLEANLAB])


def _in_content_order(images: ImageSet) -> ImageSet:
    return images.select(images.records["picture"].argsort(kind="stable"))


def _classes(images: ImageSet, like: ImageSet | None = None) -> pd.Series:
    labels = images.table.get("label", pd.Series(dtype=float))
    if not 1 <= labels.nunique() <= _MOST_CLASSES:
        raise InputError(
            f"This study needs labels with up to {_MOST_CLASSES} classes, and '{images.name}' has {labels.nunique()}. "
            "Map a column as the true label, or add the images in class folders."
        )
    return groups_of(labels, like.table["label"] if like else None, bands=False)


def _examples(reference: ImageSet, other: ImageSet) -> dict[str, Examples]:
    """The first by their hashes, which is as good as at random."""
    sides = (reference, _classes(reference)), (other, _classes(other, like=reference))
    return {
        row: Examples(
            *(sorted(set(images.records["picture"][own == row]))[:_EXAMPLES] for images, own in sides)
        )
        for row in sides[1][1].cat.categories
    }


def _side(images: ImageSet) -> int:
    return int(min(images.records[["width", "height"]].min(axis=1).median(), _LARGEST_SIDE))


def _pixels(images: ImageSet, size: int) -> np.ndarray:
    """uint8, a row an image. Large images are sampled, not averaged: averaging would remove their noise."""

    def sampled(row: int) -> np.ndarray:
        original, corruption = images.original(row), images.corruption
        # A change of each pixel on its own need be made only to those that are kept.
        early, late = (None, corruption) if corruption and corruption.is_pointwise else (corruption, None)
        picture = corrupted(small(original, WORKING_SIZE, wanted_again=True), original, early)
        picture = corrupted(squared(picture, size, images.preprocessing, smooth=False), original, late)
        return np.asarray(picture.convert("RGB")).ravel()

    pixels = np.empty((len(images), size * size * 3), np.uint8)
    batches = list(chunks(range(len(images)), 64))
    for rows, values in zip(batches, in_order(lambda rows: list(map(sampled, rows)), batches), strict=True):
        progress.report(f"Reading {images.name}", rows[0], len(images))
        pixels[rows[0] : rows[-1] + 1] = values
    return pixels
