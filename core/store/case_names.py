"""From the hashes by which records know cases, back to what people know them by."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import pandas as pd

from ..cases.cases import Cases
from ..cases.groups import case_names
from ..errors import DamagedError, InputError
from ..home import is_pseudonym
from .sets import Sets
from .workspace import Workspace

GONE = "Its set was deleted or changed"


def sets_at_hand(workspace: Workspace, set_ids: Collection[str]) -> list[Cases]:
    """A record opens without the sets that were deleted or damaged since."""
    found, sets = [], Sets(workspace)
    for stored in sets.all():
        if stored.id in set_ids and stored.accounting:
            # A subset whose column is gone has no rows any more, but its cases are still in the whole set.
            with suppress(DamagedError, InputError):
                found.append(sets.open(sets.root_of(stored) if stored.question else stored))
    return found


def _known_names(table: pd.DataFrame) -> pd.Series:
    """A case that DICOM names is a keyed hash, so a file's name says more."""
    if "case" not in table:
        return case_names(table)
    return (
        table["case"].mask(table["case"].fillna("").map(is_pseudonym).astype(bool)).fillna(case_names(table))
    )


def names_of_cases(
    workspace: Workspace, set_ids: Collection[str], pictures: Sequence[str] | pd.Series
) -> pd.DataFrame:
    """A row for each picture: `case`, and `patient` and `date` where the user's table gives them."""
    pictures, found = pd.Index(pictures), [pd.DataFrame(columns=["case"], dtype="str")]
    for cases in sets_at_hand(workspace, set_ids):
        own = cases.select(cases.records["picture"].isin(pictures))
        table = own.table
        assumed = own.records.get("patient_assumed", False) | table["patient"].fillna("").map(
            is_pseudonym
        ).astype(bool)
        columns = {
            "case": _known_names(table),
            "patient": table["patient"].mask(assumed),
            "date": table["date"].dt.strftime("%Y-%m-%d") if "date" in table else None,
        }
        found.append(pd.DataFrame(columns).set_axis(own.records["picture"]).dropna(axis=1, how="all"))
    names = pd.concat(found)
    return names[~names.index.duplicated()].reindex(pictures).reset_index(drop=True).fillna({"case": GONE})
