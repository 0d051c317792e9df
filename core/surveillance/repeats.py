"""Exports that repeat counted cases: with their labels, which is how late ones often arrive, or with other results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import part_columns
from ..cases.groups import case_names
from ..cases.label_additions import LabelAddition, as_text
from ..cases.label_words import tidied
from ..errors import InputError
from ..files import new_id, now
from ..store.set_revisions import add_arrival, add_labels
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..wording import count
from .monitors.timeline import Batch
from .status import PlanStatus, field_sets

# Below this share, they are taken for cases that the device analysed a second time.
_MOST_WITH_OTHER_RESULTS = 0.05


def refuse_other_results(cases: Cases, batches: Sequence[Batch]) -> None:
    """A corrected export would count twice, and one whose case numbers start anew would lose cases."""
    new = _described(cases)
    for batch in batches:
        both = new.merge(
            pd.concat(map(_described, batch.parts)), on=["case", "patient"], suffixes=("", "_then")
        )
        same_case = both["date"].isna() | both["date_then"].isna() | (both["date"] == both["date_then"])
        differs = [
            both[name].notna() & (both[name] != both[f"{name}_then"])
            for name in ("picture", "site", "version")
        ]
        number = both["case"][same_case & np.any(differs, axis=0)].nunique()
        if number > _MOST_WITH_OTHER_RESULTS * len(batch.cases):
            raise InputError(
                f"{count(number, 'case')} of '{cases.name}' were counted in the batch '{batch.name}', with another "
                "result, date, site or version. If this is a correction, withdraw that batch first. If case numbers "
                "start anew, give the table a column of dates or of patients."
            )


def _described(cases: Cases) -> pd.DataFrame:
    table = cases.table.reindex(columns=["patient", "date", "site", "version"])
    named = case_names(cases.table).str.lower()
    own = {name: table[name].astype("str").str.lower() for name in table}
    return pd.DataFrame(own | {"case": named, "picture": cases.records["picture"]})[
        ~named.str.fullmatch(r"row \d+")
    ]


def labels_of_repeats(
    sets: Sets, status: PlanStatus, counted: dict[str, list[str]], stored: StoredSet
) -> int:
    """Add them to the sets that were counted, as one import. Returns the number of cases."""
    offered, added, import_id = _by_picture(sets.open(stored)), 0, new_id()
    if not len(offered := offered.dropna(how="all")):
        return 0
    pictures = set(offered.index)
    holders = {
        each.id
        for run, _ in status.batches
        if not pictures.isdisjoint(counted[run.id])
        for each in field_sets(run)
    }
    for holder in (each for each in sets.all() if each.id in holders and not each.question):
        cases = sets.open(holder)
        new = offered.reindex(cases.records["picture"].drop_duplicates())
        # A label that the export had all along does not undo a correction, nor does a withdrawn one come back.
        withdrawn = [each.source for each in sets.root_of(holder).labels if each.withdrawn]
        for known in (sets.open(holder, additions=0), cases):
            new = new.mask(new == _by_picture(known).reindex(columns=new.columns))
        if len(new := new.dropna(how="all")) and stored.name not in withdrawn:
            names = case_names(cases.table).set_axis(cases.records["picture"])
            labels = new.assign(case=names[~names.index.duplicated()]).reset_index(drop=True)
            add_labels(sets, holder, LabelAddition(stored.name, now(), labels), import_id)
            added += len(labels)
    return added


def _by_picture(cases: Cases) -> pd.DataFrame:
    table = cases.table
    labels = {
        name: as_text(table[name]).where(tidied(table[name]).notna()) for name in part_columns("label", table)
    }
    found = pd.DataFrame(labels, index=table.index).set_axis(cases.records["picture"])
    return found[~found.index.duplicated()]


def reports_of_repeats(sets: Sets, status: PlanStatus, stored: StoredSet) -> int:
    """Give the sets that were counted the reports that came after them. Returns their number."""
    offered = [each for each in sets.source(sets.root_of(stored)).scan.others if each.header.report]
    counted, added = (
        {each.id for run, _ in status.batches for each in field_sets(run)} if offered else set(),
        0,
    )
    for holder in {
        sets.root_of(each).id: sets.root_of(each) for each in sets.all() if each.id in counted
    }.values():
        if holder.query or not holder.reading.items:  # A pulled set gets its own.
            continue
        scan = sets.source(holder).scan
        cases = {*scan.headers.get("case", ()), *(each.case for each in scan.others)}
        known = {each.header.links.instance for each in scan.others}
        if late := [
            each for each in offered if each.case in cases and each.header.links.instance not in known
        ]:
            add_arrival(sets, holder, late)
            added += len(late)
    return added
