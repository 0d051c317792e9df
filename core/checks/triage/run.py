"""Triage of one of the workspace's sets."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...cases.cases import Cases
from ...cases.image_set import ImageSet
from ...cases.judging.answers import answers_of
from ...cases.judging.task import Task
from ...cases.outputs import table_outputs
from ...errors import InputError
from ...files import new_id, now
from ...home import Scratch
from ...networks.default_encoder import default_encoder
from ...networks.device import tensor
from ...networks.features import encode
from ...networks.scaling import Scaling
from ...stats.histograms import histograms
from ...stats.kernels import nearest
from ...store.detectors import WEIGHTS, Detectors, StoredDetector
from ...store.trail import digest
from ...store.workspace import Workspace
from ...version import VERSION
from ...wording import class_key
from ..contract import Inputs
from ..samples import versions
from .answers import answers_in_words
from .detector import Triage, fitted, load_triage
from .result import (
    DISCARD,
    OUTLIER_ROLES,
    ROUTES,
    TRUST,
    Distribution,
    FitSettings,
    Flagged,
    TriageOptions,
    TriageResult,
)

_NEAREST = 3
_SHARES = [step / 40 for step in range(21)]


def stored_triage(
    workspace: Workspace, sets: Mapping[str, ImageSet], set_ids: Mapping[str, str], settings: FitSettings
) -> Triage:
    """Fitted now, unless the workspace has one from the same images and settings. Sets are given by role."""
    encoder, detectors, roles = default_encoder(), Detectors(workspace), ("reference", *OUTLIER_ROLES)
    fingerprints = [sets[role].table_fingerprint if role in sets else None for role in roles]
    key = digest(VERSION, encoder.identity.network, settings, fingerprints)
    for stored in detectors.all():
        if stored.name == key:
            return load_triage(detectors.folder(stored) / WEIGHTS, encoder)
    triage = fitted([sets.get(role) for role in roles], settings, encoder)
    with Scratch(workspace.home) as staging:
        triage.save(staging / WEIGHTS)
        used = [set_ids[role] for role in roles if role in sets]
        detectors.publish(StoredDetector(new_id(), key, now(), used), staging)
    return triage


def run(inputs: Inputs, options: TriageOptions) -> TriageResult:
    known, images = inputs.images["reference"], inputs.images["deployment"]
    settings, policy = options.settings, options.policy
    triage = stored_triage(inputs.workspace, inputs.images, inputs.request.sets, settings)
    router, (raw, logits) = triage.router, triage.raw_scores(images)
    routes = router.route(raw, policy).assign(picture=images.records["picture"])
    usual, thresholds = router.scores(router.calibration, policy), router.thresholds(policy)
    review, discard = map(_distribution, usual, (routes["review_score"], routes["discard_score"]), thresholds)
    [scored] = inputs.scored("deployment")
    referral, referral_of = _referral(scored, routes, logits, triage.description.classes)
    return TriageResult(
        counts={route: int((routes["route"] == route).sum()) for route in ROUTES},
        policy=policy,
        settings=settings,
        classes=triage.description.classes,
        review_scores=review,
        discard_scores=discard,
        queue=_queue(known, images, routes.assign(answer=answers_in_words(scored)), logits, triage),
        routes={name: _as_stored(values) for name, values in routes.items()},
        referral=referral,
        referral_of=referral_of,
        notes=triage.notes,
        versions=versions(triage.encoder) | scored.model,
    )


def _as_stored(values: pd.Series) -> list:
    return (values.map("{:.4g}".format).astype(float) if values.dtype.kind == "f" else values).tolist()


def _distribution(reference: pd.Series, deployment: pd.Series, threshold: float) -> Distribution:
    pooled = np.concatenate([reference, deployment])
    low = min(np.percentile(pooled, 0.5), threshold)
    high = max(np.percentile(pooled, 99), 1.2 * threshold - 0.2 * pooled.min())
    bins, first, second = histograms(reference, deployment, bins=40, limits=(low, high))
    return Distribution(bins, first, second, threshold)


def _queue(
    reference: ImageSet, images: ImageSet, routes: pd.DataFrame, logits: np.ndarray, triage: Triage
) -> list[Flagged]:
    flagged = routes[routes["route"] != TRUST].drop_duplicates("picture")
    flagged = flagged.assign(last=flagged["route"] == DISCARD)
    flagged = flagged.sort_values(["last", "review_score"], ascending=[True, False])
    if flagged.empty:
        return []
    known, asked = (
        tensor(encode(each.prepared_as(triage.description.settings), triage.encoder).stages)
        for each in (reference, images.select(flagged.index))
    )
    scaling = Scaling.of(known)
    neighbours = nearest(scaling(asked), scaling(known), _NEAREST)[1]
    pictures, rounded = reference.records["picture"].to_numpy(object), logits.astype(float).round(3)
    return [
        Flagged(
            row.picture, row.route, row.reason, list(pictures[near]), rounded[row.Index].tolist(), row.answer
        )
        for row, near in zip(flagged.itertuples(), neighbours, strict=True)
    ]


def _referral(
    images: Cases, routes: pd.DataFrame, logits: np.ndarray, classes: list[str]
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
                order = np.argsort(routes["review_score"].to_numpy()[labelled][answers.rows])
                wrong = ~answers.correct[order]
                errors = [float(wrong[: round(len(wrong) * (1 - share))].mean()) for share in _SHARES]
                return list(zip(_SHARES, errors, strict=True)), whose
    return [], ""
