"""Cleanlab's non-IID score, with which the CSG paper compares its own."""

import numpy as np

_NEIGHBOURS = 10


def non_iid_score(reference: np.ndarray, other: np.ndarray) -> float | None:
    """A p-value about row order, so the reference is stacked on the other set, unshuffled."""
    from cleanlab import Datalab

    features = np.concatenate([reference, other]).astype(np.float32)
    if len(features) <= _NEIGHBOURS + 1:
        return None
    lab = Datalab({"row": list(range(len(features)))}, verbosity=0)
    lab.find_issues(features=features, issue_types={"non_iid": {"k": _NEIGHBOURS, "metric": "euclidean"}})
    return float(lab.get_issue_summary("non_iid")["score"].iloc[0])
