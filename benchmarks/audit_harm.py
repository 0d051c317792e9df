"""How many labels confirm a failure that is confined to a fifth of real fundus photographs.

A logistic model on DINOv2 stands in for the device, so the second opinion, which reads ResNet-18, is another model.
"""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.audit_designs import changed, threshold_of
from benchmarks.common import altered, publish
from benchmarks.rivals import last_layer
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.audit.figures import judged_groups, verdicts_on
from shiftwatch.core.checks.audit.frame import Focus, frame_of
from shiftwatch.core.checks.audit.images import case_features, changed_images
from shiftwatch.core.checks.audit.result import ROUND_ALPHAS
from shiftwatch.core.networks.arrays import array
from shiftwatch.core.stats import sampling
from shiftwatch.core.stats.intervals import measured_proportion

SIZES, DRAWS, SPLITS, POWER = (10, 15, 20, 30, 45, 70, 100, 150, 220, 330, 500, 750, 1000), 100, 3, 0.8
REGULARISATION = 100
BLUR = Corruption("blur", (5,))


def mixed(clean, faulty, affected):
    """One set, whose affected rows are the faulty copies."""
    paths = np.where(affected, f"../{faulty.folder.name}/", "").astype("S")
    records = clean.records.mask(np.broadcast_to(affected[:, None], clean.records.shape), faulty.records)
    return replace(
        clean, records=records.assign(path=[a + b for a, b in zip(paths, records.path, strict=True)])
    )


def scenario(fault, seed):
    clean, rng = altered("deepdrid", None), np.random.default_rng(seed)
    patient, label = clean.patient_codes()[0], (clean.table.label >= 2).to_numpy()
    place = rng.permutation(patient.max() + 1)[patient]
    in_reference, affected = place < 150, place >= 350
    features = last_layer(clean, "DINOv2")
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=REGULARISATION, max_iter=500))
    known, scores = (features[in_reference], label[in_reference]), np.zeros(len(clean))
    scores[in_reference] = cross_val_predict(
        model, *known, groups=patient[in_reference], cv=GroupKFold(5), method="predict_proba"
    )[:, 1]
    if fault == "blur":
        blurred = altered("deepdrid", BLUR)
        features = features.copy()
        features[affected] = last_layer(blurred.select(affected), "DINOv2")
        clean = mixed(clean, blurred, affected)
    scores[~in_reference] = model.fit(*known).predict_proba(features[~in_reference])[:, 1]
    if fault == "unseen":
        scores[affected] = rng.choice(scores[~label & ~affected], affected.sum())
    cases = changed(clean, score=scores, label=label * 1)
    return cases.select(in_reference), cases.select(~in_reference), affected[~in_reference]


def second_opinion(reference, cases):
    """A ridge probe of the reference's labels."""
    features, _, own = case_features([reference, cases])
    features = array(features)
    return RidgeCV(np.logspace(-1, 3, 9)).fit(features[~own], reference.table.label).predict(features[own])


def labels_needed(confirms):
    """For 80% power, between the sizes that were tried. Infinite if all labels are too few."""
    earlier = SIZES[0], 0
    for size in SIZES:
        if (power := np.mean([confirms(size, seed) for seed in range(DRAWS)])) >= POWER:
            return float(np.interp(POWER, [earlier[1], power], [earlier[0], size]))
        earlier = size, power
    return np.inf


def ways(reference, cases, affected):
    threshold = threshold_of(reference, 0.9)
    label, flagged = cases.table.label.to_numpy() == 1, cases.table.score.to_numpy() >= threshold
    claim, patient = flagged[label & ~affected].mean(), cases.patient_codes()[0]

    def at_random(size, seed):
        rows = np.random.default_rng(seed).choice(len(cases), size, replace=False)
        return measured_proportion(flagged[rows[label[rows]]], patient[rows[label[rows]]])().high < claim

    def audit(focus=None, opinion=None):
        frame = frame_of([cases], reference, Task(threshold=threshold), focus)
        if opinion is not None:
            risk = (frame.table.risk + sampling.risks(opinion, 0.9, frame.table.risk.mean())).to_numpy() / 2
            share = sampling.concentrated(
                sampling.shares_for_sensitivity(risk, flagged), frame.table.focus.to_numpy()
            )
            frame = replace(frame, table=frame.table.assign(share=share))

        def confirms(size, seed):
            groups = judged_groups(frame, frame.graded(rows := frame.draw(size, seed), label[rows]))
            return any(
                each.level == "alarm"
                for each in verdicts_on(groups, {"sensitivity": claim}, None, ROUND_ALPHAS[0])
            )

        return labels_needed(confirms)

    opinion = second_opinion(reference, cases)
    focus = changed_images([cases], reference)
    return {
        "Sensitivity elsewhere (%)": 100 * claim,
        "In the fifth (%)": 100 * flagged[label & affected].mean(),
        "Random sample": labels_needed(at_random),
        "Audit, no focus": audit(),
        "With a second opinion": audit(opinion=opinion),
        "Focus found from the images": audit(focus=focus),
        "That, with a second opinion": audit(focus, opinion),
        "Focus on the site": audit(focus=Focus("Site", affected)),
    }


def main():
    rows = []
    for fault, title in (("blur", "Blurred images"), ("unseen", "Same images, scores of healthy eyes")):
        for seed in range(SPLITS):
            found = ways(*scenario(fault, seed))
            cells = {
                name: f"{value:.0f}" if np.isfinite(value) else "over 1,000" for name, value in found.items()
            }
            rows.append({"Failure": f"{title}, split {seed + 1}"} | cells)
            print(rows[-1])
    publish("audit_harm", rows)


if __name__ == "__main__":
    main()
