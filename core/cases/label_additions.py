"""Labels that arrive after their cases. They are added, never overwritten, and read as of a date."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd

from ..wording import count, group_name
from .cases import Cases
from .columns import part_columns
from .groups import case_names
from .label_words import tidied
from .values import read_attribute

_ORIGIN = ["chance", "source", "arrived"]


@dataclass(frozen=True, eq=False)
class LabelAddition:
    source: str
    """Who or what gave them, such as a biopsy register."""
    arrived: datetime
    labels: pd.DataFrame
    """A row a case: `case` (its name in the set), its `chance` of having been labelled, and as text its `label`,
    or a `label_<condition>` for each."""
    superseded: bool = False
    """By a later table, so that it only fills that table's gaps."""


def with_labels[Set: Cases](
    cases: Set, additions: Iterable[LabelAddition], as_of: datetime | None = None
) -> Set:
    """With each case's latest label by that time. `records` gains its source, arrival and chance."""
    known = sorted(
        (each for each in additions if each.arrived <= (as_of or datetime.max)), key=lambda a: a.arrived
    )
    if not known:
        return cases
    added = pd.concat(
        _in_force(each, cases).assign(source=each.source, arrived=each.arrived) for each in known
    )
    names = case_names(cases.table)
    latest = added.groupby("case").last()
    lost = int((~latest.index.isin(names)).sum())
    latest, table = latest.reindex(names).set_axis(cases.table.index), cases.table.copy()
    for column in latest.columns.drop(_ORIGIN):
        earlier = as_text(table[column]) if column in table else ""
        table[column] = read_attribute("label", latest[column].fillna(earlier).fillna("").astype("str"))[0]
    notices = (
        [f"Added labels name {count(lost, 'case')} that the set, as it is now read, does not have."]
        if lost
        else []
    )
    records = cases.records.join(latest[_ORIGIN].add_prefix("label_"))
    return replace(cases, table=table, records=records, notices=(*cases.notices, *notices))


def _in_force(addition: LabelAddition, cases: Cases) -> pd.DataFrame:
    labels = addition.labels
    if not addition.superseded:
        return labels
    own = labels.columns.intersection(part_columns("label", cases.table))
    known = {name: case_names(cases.table)[tidied(cases.table[name]).notna()] for name in own}
    return labels.assign(
        **{name: labels[name].mask(labels["case"].isin(names)) for name, names in known.items()}
    )


def as_text(labels: pd.Series) -> pd.Series:
    return labels.map({label: group_name(label) for label in labels.dropna().unique()}).astype("str")
