"""Triage of image sets. Stores nothing but the feature cache."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ...cases.image_set import ImageSet, decoded_alike
from ...cases.network_input import network_input
from ...cases.pixels.original import Original
from ...cases.pixels.recent import WORKING_SIZE
from ...errors import InputError
from ...files import write_whole
from ...networks.arrays import array
from ...networks.backbones import MEASURED
from ...networks.batch import Batch
from ...networks.default_encoder import default_encoder
from ...networks.device import device, tensor
from ...networks.encoder import Encoder
from ...networks.features import encode, encode_batches
from ...networks.weights import read_state, with_prefix, without_prefix
from ...parallel import in_order
from ...wording import count, group_name
from . import fitting
from .generated import as_by_another_device, unrelated_picture
from .result import REASONS, FitSettings, Policy
from .routing import Router

_FEWEST_PATIENTS = 20
_MOST_REFERENCE_IMAGES, _MOST_OUTLIERS, _MADE = 10_000, 2000, 96
_MOST_CLASSES = 50


@dataclass(frozen=True)
class Description:
    settings: FitSettings
    classes: list[str]
    notes: list[str]
    encoder: str
    shortcut: bool


@dataclass(frozen=True)
class Triage:
    router: Router
    description: Description
    encoder: Encoder
    policy: Policy = Policy()  # noqa: RUF009 - frozen

    @property
    def notes(self) -> list[str]:
        return self.description.notes

    def route(
        self, images: ImageSet, *, review_share: float | None = None, rule: str | None = None
    ) -> pd.DataFrame:
        """A row an image: file, route (trust, review or discard), reason, then scores. Higher is more unusual."""
        policy = Policy(
            self.policy.review_share if review_share is None else review_share, rule or self.policy.rule
        )
        routes = self.router.route(self.raw_scores(images)[0], policy)
        return images.table[["file"]].join(routes.assign(reason=routes["reason"].map(REASONS)))

    def raw_scores(self, images: ImageSet) -> tuple[pd.DataFrame, np.ndarray]:
        if not len(images):
            raise InputError(f"'{images.name}' has no images. Choose another set or selection.")
        settings = self.description.settings
        images = images if self.description.shortcut else images.without_shortcut()
        images = images.prepared_as(settings)
        features = encode(images, self.encoder)
        member = np.array([int(picture[:8], 16) for picture in images.records["picture"]])

        def load(rows: np.ndarray) -> np.ndarray:
            return np.stack([_filtered(network_input(images, row, WORKING_SIZE), settings) for row in rows])

        return self.router.raw_scores(
            features.stages, features.properties[list(MEASURED)].to_numpy(), member, load
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """As safetensors."""
        calibration = {
            name: tensor(values.to_numpy(float)) for name, values in self.router.calibration.items()
        }
        state = with_prefix(self.router.state, "router") | with_prefix(calibration, "calibration")
        write_whole(
            Path(path), save(state, {"shiftwatch triage": msgspec.json.encode(self.description).decode()})
        )


def load_triage(path: str | os.PathLike[str], encoder: Encoder | None = None) -> Triage:
    """The triage that `Triage.save` wrote. It needs the encoder, device and precision that it was fitted with.

    >>> triage = load_triage("triage.safetensors")
    >>> list(triage.route(open_images("darker")).columns[:3])
    ['file', 'route', 'reason']
    """
    try:
        with safe_open(path, "pt") as opened:
            description = msgspec.json.decode(
                (opened.metadata() or {})["shiftwatch triage"], type=Description
            )
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise InputError(f"{path} was not written by Triage.save. Fit the triage again.") from error
    encoder = encoder or default_encoder()
    # Format 2 also named a GPU's decoder.
    if description.encoder.replace(", which decodes JPEGs", "") != encoder.identity.network:
        raise InputError(
            f"{path} was fitted with another encoder, device or precision. Fit the triage again."
        )
    state = read_state(Path(path))
    scores, fitted_state = (without_prefix(state, name, device()) for name in ("calibration", "router"))
    calibration = pd.DataFrame({name: array(values) for name, values in scores.items()})
    router = Router(fitted_state, calibration, description.settings, len(description.classes))
    return Triage(router, description, encoder)


def _filtered(pixels: np.ndarray, settings: FitSettings) -> np.ndarray:
    """The paper's input: 256 pixels under a 5 x 5 median filter."""
    return cv2.medianBlur(cv2.resize(pixels, (settings.resolution,) * 2, interpolation=cv2.INTER_AREA), 5)


def fit_triage(
    reference: ImageSet,
    other_domain: ImageSet | None = None,
    unrelated: ImageSet | None = None,
    seed: int = 0,
    *,
    review_share: float = 0.05,
    rule: str = "combined",
    crop: bool = False,
    network: str | None = None,
    resolution: int = 256,
    epochs: int = 25,
) -> Triage:
    """Learn what the reference's images are like, to route new ones to trust, review or discard.

    Joins the Dirichlet prior networks of Nandy, Hsu and Lee 2021 with distances to the reference.

    Args:
        other_domain: images of the same modality from another source.
        unrelated: images that the model should never get. Both are generated if they are not given.
        review_share: the share of normal images that may go to review.
        rule: "combined", or "paper" for the two mutual informations alone.
        crop: cut fundus photographs to their circle.
        network, resolution, epochs: train end to end, in place of heads on cached features.

    >>> triage = fit_triage(open_images("validation"))
    >>> "trust" in triage.route(open_images("darker"))["route"].values
    False
    """
    settings = FitSettings(int(seed), network, resolution, epochs, crop=crop)
    policy = Policy(review_share, rule)
    return replace(fitted([reference, other_domain, unrelated], settings), policy=policy)


def fitted(
    sets_given: Sequence[ImageSet | None], settings: FitSettings, encoder: Encoder | None = None
) -> Triage:
    """From the reference, images of another source, and unrelated ones."""
    reference = sets_given[fitting.REFERENCE]
    assert reference is not None
    if (patients := len(set(reference.patient_keys()))) < _FEWEST_PATIENTS:
        raise InputError(
            f"'{reference.name}' has {count(patients, 'patient')}, and thresholds take at least "
            f"{_FEWEST_PATIENTS}. Add more."
        )
    encoder, notes = encoder or default_encoder(), list[str]()
    present = {
        kind: _by_content(images, _MOST_OUTLIERS if kind else _MOST_REFERENCE_IMAGES, notes)
        for kind, images in enumerate(sets_given)
        if images
    }
    decoded = decoded_alike(*(images.prepared_as(settings) for images in present.values()))
    sets = dict(zip(present, decoded, strict=True))
    data, classes = _training_set(sets, encoder, settings)
    if fitting.UNRELATED not in sets:
        notes.append("No unrelated images were given, so triage learned what to discard from generated ones.")
    if fitting.OTHER_DOMAIN not in sets:
        notes.append(
            "No images from another source were given, so altered reference images stood in for them."
        )
    if not classes:
        notes.append(
            "The reference has no usable labels, so two groups of look-alike images stand in for classes."
        )
    classes = classes or ["Group 1", "Group 2"]
    state, calibration = fitting.fit(data, settings)
    shortcut = bool(sets[fitting.REFERENCE].records["shortcut"].all())
    description = Description(settings, classes, notes, encoder.identity.network, shortcut)
    return Triage(Router(state, calibration.astype(np.float32), settings, len(classes)), description, encoder)


def _by_content(images: ImageSet, most: int, notes: list[str]) -> ImageSet:
    """Distinct pictures in the order of their hashes, which is random and ignores names."""
    if len(images) > most:
        notes.append(f"Triage learned from {most:,} images of '{images.recorded_name}', chosen at random.")
    return images.select(images.records["picture"].drop_duplicates().sort_values().index[:most])


def _training_set(
    sets: dict[int, ImageSet], encoder: Encoder, settings: FitSettings
) -> tuple[fitting.TrainingSet, list[str]]:
    reference = sets[fitting.REFERENCE]
    own = pd.factorize(reference.patient_keys())[0]
    originals = np.resize(np.unique(own, return_index=True)[1], _MADE)
    places = [(kind, row) for kind, images in sets.items() for row in range(len(images))]
    made = [(kind, number) for kind in (fitting.VARIED, fitting.GENERATED) for number in range(_MADE)]

    def pixels(kind: int, row: int) -> np.ndarray:
        if kind in sets:
            return network_input(sets[kind], row, WORKING_SIZE)
        rng = np.random.default_rng([kind, row])
        if kind == fitting.GENERATED:
            return unrelated_picture(rng)
        return as_by_another_device(pixels(fitting.REFERENCE, int(originals[row])), rng)

    def filtered(kind: int, row: int) -> np.ndarray:
        return _filtered(pixels(kind, row), settings)

    # The made images are few, and would else be made again in every epoch.
    loaders: list[Callable[[], np.ndarray]] = [partial(filtered, *place) for place in places]
    loaders += [cache(partial(filtered, *place)) for place in made]

    def load(rows: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.stack(list(in_order(lambda row: loaders[row](), rows)))

    def batch(rows: Sequence[int]) -> Batch:
        return Batch([Original(pixels(*made[row])) for row in rows])

    # A varied image is cached under its original's digest, and so is deleted with it.
    digests, prepared = reference.records["digest"], settings.preprocessing.cache_key
    keys = [
        (
            digests[originals[number]] if kind == fitting.VARIED else "generated",
            f"{kind} {number} {prepared} {reference.records['shortcut'][0]}",
        )
        for kind, number in made
    ]
    parts = [encode(images, encoder) for images in sets.values()]
    parts.append(encode_batches(reference.home, batch, keys, encoder, stage="Generating outliers"))
    kind = np.array([kind for kind, _ in (*places, *made)])
    patient = np.arange(len(kind)) + own.max() + 1
    patient[kind == fitting.REFERENCE], patient[kind == fitting.VARIED] = own, own[originals]
    label, classes = np.full(len(kind), -1), []
    labels = reference.without_rare_labels().labels
    if 2 <= labels.nunique() <= _MOST_CLASSES and len(set(own[labels.notna()])) >= _FEWEST_PATIENTS:
        label[: len(own)], names = pd.factorize(labels, sort=True)
        classes = list(map(group_name, names))
    features = np.concatenate([part.stages for part in parts])
    properties = np.concatenate([part.properties[list(MEASURED)].to_numpy() for part in parts])
    return fitting.TrainingSet(
        kind, patient, label, features=features, properties=properties, load=load
    ), classes
