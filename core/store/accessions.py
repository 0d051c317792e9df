"""A pulled case is known only by keyed hashes. For an export, the PACS is asked again which study that is."""

from collections.abc import Collection, Sequence

import pandas as pd

from ..errors import InputError, TemporaryError
from ..intake.dicom.header import case_keys
from ..intake.pacs.query import Query
from ..intake.pacs.server import is_named, named_server
from .case_names import sets_at_hand
from .sets import Sets
from .workspace import Workspace

COLUMN = "accession number"
_NOT_LISTED, _NO_ANSWER = "No longer in the PACS", "The PACS did not answer"


def with_accessions(
    workspace: Workspace, table: pd.DataFrame, set_ids: Collection[str], pictures: Sequence[str] | pd.Series
) -> pd.DataFrame:
    """`pictures` are row for row with the table. It stays as it is unless a set was pulled and a PACS is named."""
    sets = Sets(workspace)
    queries = {
        each.id: query for each in sets.all() if each.id in set_ids and (query := sets.root_of(each).query)
    }
    if not (queries and is_named()):
        return table
    found: dict[str, str] = {}
    for set_id, query in queries.items():
        for cases in sets_at_hand(workspace, [set_id]):
            own = pd.concat(
                each.records.assign(day=each.table.get("date")).reindex(
                    columns=["picture", "study_key", "day"]
                )
                for each in (cases, cases.sample)
                if each is not None
            )
            if len(own := own[own["picture"].isin(pictures)].dropna()):
                days = Query(
                    own["day"].min().date(), own["day"].max().date(), query.modalities, query.description
                )
                found |= dict(zip(own["picture"], _looked_up(workspace, days, own["study_key"]), strict=True))
    return table.assign(**{COLUMN: [found.get(each, "") for each in pictures]})


def _looked_up(workspace: Workspace, query: Query, studies: pd.Series) -> list[str]:
    from ..intake.pacs.client import Pacs

    try:
        pacs, key_of = Pacs(named_server()), case_keys(workspace.home)
        listed = {
            key_of(each.uid): each.accession or each.uid
            for month in query.months()
            for each in pacs.studies(month)
        }
    except (InputError, TemporaryError):  # The rest of the export is still of use.
        return [_NO_ANSWER] * len(studies)
    return [listed.get(each, _NOT_LISTED) for each in studies]
