"""Labels that arrive after their cases. They are added, never overwritten, and read as of a date."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from ..wording import count, group_name
from .cases import GRADE, Cases
from .columns import part_columns
from .groups import case_names
from .label_words import tidied
from .values import read_attribute

_ORIGIN = ["source", "arrived"]
_OF_AUDITS = ["chance", "drawn", "condition", "grade"]
CHANCE, DRAWN = "label_chance", "label_drawn"
"""Columns of `Cases.records`. For one of several conditions, they and `GRADE` end in ":" and its name."""


@dataclass(frozen=True, eq=False)
class LabelAddition:
    source: str
    """Who or what gave them, such as a biopsy register."""
    arrived: datetime
    labels: pd.DataFrame
    """A row a case: `case` (its name in the set), and as text its `label`, or a `label_<condition>` for each.

    An audit lists every case that it drew from, with its `chance` and whether it was `drawn`. If it is about one
    `condition` of several, it has a `grade` of 1 or 0 in place of the label, which may speak of them all.
    """
    superseded: bool = False
    """By a later table, so that it only fills that table's gaps."""

    @property
    def labelled_cases(self) -> int:
        given = self.labels.drop(columns=["case", "chance", "drawn", "condition"], errors="ignore")
        return int(given.notna().any(axis=1).sum())


def with_labels[Set: Cases](
    cases: Set, additions: Iterable[LabelAddition], as_of: datetime | None = None
) -> Set:
    """With each case's latest label by that time, or else an audit's. `records` gains where it came from."""
    known = sorted(
        (each for each in additions if each.arrived <= (as_of or datetime.max)), key=lambda a: a.arrived
    )
    if not known:
        return cases
    added = pd.concat(
        (_in_force(each, cases).assign(source=each.source, arrived=each.arrived) for each in known),
        ignore_index=True,
    )
    audits, added = (
        added.reindex(columns=["case", "source", *_OF_AUDITS]),
        added.drop(columns=_OF_AUDITS, errors="ignore"),
    )
    columns, names = added.columns.drop(["case", *_ORIGIN]), case_names(cases.table)
    given, graded = added[columns].notna().any(axis=1), audits["chance"].notna()
    anyway = cases.labelled | names.isin(added["case"][given & ~graded]).to_numpy()
    # A grader's reading must not take the place of a biopsy.
    latest = added[given & ~(graded & added["case"].isin(names[anyway]))].groupby("case").last()
    lost = int((~latest.index.isin(names)).sum())
    latest, table = latest.reindex(names).set_axis(cases.table.index), cases.table.copy()
    for column in columns:
        earlier = as_text(table[column]) if column in table else ""
        table[column] = read_attribute("label", latest[column].fillna(earlier).fillna("").astype("str"))[0]
    notices = (
        [f"Added labels name {count(lost, 'case')} that the set, as it is now read, does not have."]
        if lost
        else []
    )
    records = cases.records.join(latest[_ORIGIN].add_prefix("label_")).assign(**_of_audits(audits, names))
    if CHANCE in records:
        records[CHANCE] = _certain_where(anyway, records[CHANCE])
    return replace(cases, table=table, records=records, notices=(*cases.notices, *notices))


def _of_audits(rows: pd.DataFrame, names: pd.Series) -> dict[str, np.ndarray]:
    """An audit's later round replaces its chances. Different audits drew independently."""
    found: dict[str, np.ndarray] = {}
    for condition, own in rows[rows["chance"].notna()].groupby(rows["condition"].astype("str").fillna("")):
        passed_over = (1 - own.groupby(["case", "source"])["chance"].last()).groupby("case").prod()
        columns = {CHANCE: 1 - passed_over, DRAWN: own["drawn"].eq(True).groupby(own["case"]).max()}
        columns |= {GRADE: own.groupby("case")["grade"].last()} if condition else {}
        found |= {
            f"{name}:{condition}" if condition else name: values.reindex(names).to_numpy(float)
            for name, values in columns.items()
        }
    return found


def _certain_where(labelled_anyway: np.ndarray, chance: pd.Series) -> pd.Series:
    """Nobody knows why such a case got its label, so it stands for itself, and the audit for the others."""
    return chance.mask(labelled_anyway & chance.notna(), 1)


def audit_of(cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    """Each case's chance of a label, which is NaN outside every audit, and whether it was drawn."""
    found = cases.records.reindex(columns=[CHANCE, DRAWN]).astype(float)
    return found[CHANCE].to_numpy(), found[DRAWN].to_numpy() == 1


def with_grades(cases: Cases, condition: str, words: tuple[str, str]) -> Cases:
    """For a set that is about this condition alone. Its audits' grades become labels, in the words for no and yes."""
    records = cases.records.drop(columns=[name for name in cases.records if ":" in name])
    if f"{GRADE}:{condition}" not in cases.records:
        return replace(cases, records=records)
    grade, chance, drawn = (cases.records[f"{name}:{condition}"] for name in (GRADE, CHANCE, DRAWN))
    anyway, graded = cases.labels.notna().to_numpy(), grade.map(dict(enumerate(words))).astype("str")
    labels = graded.mask(anyway, as_text(cases.table["label"])) if anyway.any() else graded
    return replace(
        cases,
        table=cases.table.assign(label=labels),
        records=records.assign(**{CHANCE: _certain_where(anyway, chance), DRAWN: drawn}),
    )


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
