"""Triage one of the workspace's sets, and record the result."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..errors import InputError
from ..images.imageset import ImageSet
from ..impact.result import Task
from ..impact.task import answers_of
from ..networks.device import tensor
from ..networks.encoder import Encoder, default_encoder
from ..networks.features import encode
from ..networks.models import Model
from ..networks.scaling import Scaling
from ..records.database import now
from ..records.detectors import DETECTORS, WEIGHTS, StoredDetector
from ..records.trail import digest
from ..runs import Run
from ..shift.kernels import nearest
from ..triage.result import DISCARD, ROUTES, TRUST, Distribution, FitSettings, Flagged, Policy, TriageResult
from ..version import VERSION
from ..wording import class_key
from ..workspace import Scratch, new_id
from .detector import Triage, fit_triage, load_triage
from .history import record
from .outputs import table_outputs
from .samples import versions
from .sets import StoredSet, open_set, summarise, table_fingerprint

_NEAREST = 3
_SHARES = [step / 40 for step in range(21)]


def stored_triage(
    reference: StoredSet,
    other_domain: StoredSet | None,
    unrelated: StoredSet | None,
    settings: FitSettings,
    encoder: Encoder,
) -> Triage:
    """Fitted now, unless the workspace has one from the same images and settings."""
    given = (reference, other_domain, unrelated)
    first, second, third = sets = [open_set(stored) if stored else None for stored in given]
    assert first is not None
    key = digest(
        VERSION,
        encoder.identity.network,
        settings,
        [None if images is None else table_fingerprint(images) for images in sets],
    )
    for stored in DETECTORS.all():
        if stored.name == key:
            return load_triage(DETECTORS.folder(stored) / WEIGHTS, encoder)
    triage = fit_triage(first, second, third, encoder=encoder, **vars(settings))
    with Scratch() as staging:
        triage.save(staging / WEIGHTS)
        DETECTORS.publish(
            StoredDetector(new_id(), key, now(), [stored.id for stored in given if stored]), staging
        )
    return triage


def run_triage(
    reference: StoredSet,
    deployment: StoredSet,
    settings: FitSettings,
    policy: Policy,
    *,
    other_domain: StoredSet | None = None,
    unrelated: StoredSet | None = None,
    model: Model | None = None,
    encoder: Encoder | None = None,
) -> Run:
    encoder = encoder or default_encoder()
    known, images = open_set(reference), open_set(deployment)
    triage = stored_triage(reference, other_domain, unrelated, settings, encoder)
    raw, logits = triage.raw_scores(images)
    routes = triage.router.route(raw, policy).assign(picture=images.records["picture"])
    usual, thresholds = (
        triage.router.scores(triage.router.calibration, policy),
        triage.router.thresholds(policy),
    )
    review, discard = map(_distribution, usual, (routes["review_score"], routes["discard_score"]), thresholds)
    scored = model.score(images) if model else images
    referral, referral_of = _referral(scored, routes, logits, triage.description.classes)
    result = TriageResult(
        counts={route: int((routes["route"] == route).sum()) for route in ROUTES},
        policy=policy,
        settings=settings,
        classes=triage.description.classes,
        review_scores=review,
        discard_scores=discard,
        queue=_queue(known, images, routes, logits, triage),
        routes={
            name: values.map("{:.4g}".format).astype(float).tolist()
            if values.dtype.kind == "f"
            else values.tolist()
            for name, values in routes.items()
        },
        referral=referral,
        referral_of=referral_of,
        notes=triage.notes,
        versions=versions(encoder) | scored.model,
    )
    given = {
        "reference": reference,
        "deployment": deployment,
        "other source": other_domain,
        "unrelated": unrelated,
    }
    summaries = [summarise(role, stored, open_set(stored)) for role, stored in given.items() if stored]
    return record("triage", f"Triage of {deployment.recorded_name}", summaries, result)


def _distribution(reference: pd.Series, deployment: pd.Series, threshold: float) -> Distribution:
    pooled = np.concatenate([reference, deployment])
    low, high = (
        min(np.percentile(pooled, 0.5), threshold),
        max(np.percentile(pooled, 99), 1.2 * threshold - 0.2 * pooled.min()),
    )
    edges = np.histogram_bin_edges(pooled, 40, (low, high))
    first, second = (
        np.histogram(side.clip(edges[0], edges[-1]), edges)[0] / len(side) for side in (reference, deployment)
    )
    return Distribution(((edges[1:] + edges[:-1]) / 2).tolist(), first.tolist(), second.tolist(), threshold)


def _queue(
    reference: ImageSet, images: ImageSet, routes: pd.DataFrame, logits: np.ndarray, triage: Triage
) -> list[Flagged]:
    flagged = routes[routes["route"] != TRUST].drop_duplicates("picture")
    flagged = flagged.assign(last=flagged["route"] == DISCARD).sort_values(
        ["last", "review_score"], ascending=[True, False]
    )
    if flagged.empty:
        return []
    crop = triage.description.settings.crop
    known, asked = (
        tensor(encode(each, triage.encoder, crop=crop).stages)
        for each in (reference, images.select(flagged.index))
    )
    scaling = Scaling.of(known)
    neighbours = reference.records["picture"].to_numpy(object)[
        nearest(scaling(asked), scaling(known), _NEAREST)[1]
    ]
    return [
        Flagged(
            row.picture, row.route, row.reason, list(near), logits[row.Index].astype(float).round(3).tolist()
        )
        for row, near in zip(flagged.itertuples(), neighbours, strict=True)
    ]


def _referral(
    images: ImageSet, routes: pd.DataFrame, logits: np.ndarray, classes: list[str]
) -> tuple[list[tuple[float, float]], str]:
    """The error that is left as the most unusual images go to a person, and whose error it is."""
    images = images.without_rare_labels()
    labelled = images.labelled
    if labelled.sum() < 20:
        return [], ""
    part = images.select(labelled)
    own = pd.DataFrame(
        softmax(logits[labelled], axis=1), columns=[f"score_{class_key(name)}" for name in classes]
    )
    for whose, outputs in (("the model", table_outputs(part).values), ("triage's own classifier", own)):
        with suppress(InputError):  # Outputs that do not fit the labels leave the chart out.
            if len(outputs.columns):
                answers = answers_of(part.table["label"], outputs, Task())
                wrong = ~answers.correct[
                    np.argsort(routes["review_score"].to_numpy()[labelled][answers.rows])
                ]
                return [
                    (share, float(wrong[: round(len(wrong) * (1 - share))].mean())) for share in _SHARES
                ], whose
    return [], ""
