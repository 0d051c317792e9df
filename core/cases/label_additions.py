"""Labels that arrive after their cases. They are added, never overwritten, and read as of a date."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd

from ..wording import group_name
from .cases import Set
from .groups import case_names
from .values import read_attribute


@dataclass(frozen=True, eq=False)
class LabelAddition:
    source: str
    """Who or what gave them, such as a biopsy register."""
    arrived: datetime
    labels: pd.DataFrame
    """A row a case: `case` (its name in the set), `label` as text, and its `chance` of having been labelled."""


def with_labels(cases: Set, additions: Iterable[LabelAddition], as_of: datetime | None = None) -> Set:
    """With each case's latest label by that time. `records` gains its source, arrival and chance."""
    known = sorted(
        (each for each in additions if each.arrived <= (as_of or datetime.max)), key=lambda a: a.arrived
    )
    if not known:
        return cases
    added = pd.concat(each.labels.assign(source=each.source, arrived=each.arrived) for each in known)
    latest = added.drop_duplicates("case", keep="last").set_index("case").reindex(case_names(cases.table))
    latest = latest.set_axis(cases.table.index)
    earlier = cases.table["label"].dropna().map(group_name) if "label" in cases.table else ""
    labels = read_attribute("label", latest.pop("label").fillna(earlier).fillna("").astype("str"))[0]
    return replace(
        cases, table=cases.table.assign(label=labels), records=cases.records.join(latest.add_prefix("label_"))
    )
