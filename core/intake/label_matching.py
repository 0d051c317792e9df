"""Which cases a table of labels is about, and what it would change. This is shown, and never recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import IDENTIFIERS, IGNORED, is_score, names_a_key, part_columns, spelled_role
from ..cases.groups import case_names
from ..cases.judging.conditions import conditions_of
from ..cases.label_additions import as_text
from ..cases.label_words import is_yes_or_no, tidied
from ..cases.merging import merged
from ..errors import InputError
from ..wording import class_key, column_name, count, listing
from .dicom.header import CASE_LINKS, case_keys
from .source import Reading, Source
from .tables.dates import read_dates
from .tables.joining import plain_key
from .tables.roles import CHOSEN, ColumnQuestionError, Roles, roles_of


@dataclass(frozen=True)
class LabelMatch:
    table_name: str
    key: str
    """The header by which rows were matched."""
    additions: dict[str, pd.DataFrame]
    """By set, as `LabelAddition.labels`."""
    rows: int
    without_label: int
    unmatched: list[str]
    ambiguous: list[str]
    """IDs that stand for different cases in different sets."""
    unchanged: int
    contradictions: pd.DataFrame
    """case, column, earlier, now."""
    torn: list[str]
    """Cases whose rows in this table differ."""

    @property
    def cases(self) -> int:
        return len({case for labels in self.additions.values() for case in labels["case"]})


def match_labels(sets: Mapping[str, Cases], table: Source, columns: Mapping[str, str]) -> LabelMatch:
    """`sets` are by ID. A row that gives a patient matches only that patient's case."""
    assert table.cells is not None
    roles, labels = _label_columns(list(sets.values()), table, columns)
    known = pd.concat([_keys(cases).assign(set=set_id) for set_id, cases in sets.items()], ignore_index=True)
    headers = [h for h, name in roles.names.items() if name in ("file", "case", "id") or names_a_key(h)]
    headers = [h for h in headers if roles.reasons.get(h) == CHOSEN] or headers
    if not headers:
        raise InputError(
            f"No column of {table.table_name} names files, cases or accession numbers; it has "
            f"{listing(table.cells, most=12)}. Choose one as the case."
        )
    # The pair of columns, one here and one of the sets', that has most in common.
    hashed = bool(known["kind"].isin(CASE_LINKS).any())
    tried = ((h, known.merge(_spellings(table, h, hashed=hashed))) for h in headers)
    key, pairs = max(
        ((h, group) for h, found in tried for _, group in found.groupby("kind")),
        key=lambda item: item[1]["row"].nunique(),
        default=(headers[0], None),
    )
    by_id = 0 if pairs is None else pairs["row"].nunique()
    if pairs is not None and (dated := _date_header(list(sets.values()), roles)):
        days = _dates(table, dated, pairs)
        pairs = pairs[~((days - pairs["date"]).abs() > pd.Timedelta(days=1))]
    if pairs is not None and (
        patient := next((h for h, name in roles.names.items() if name == "patient"), None)
    ):
        given = table.cells[patient][pairs["row"]].set_axis(pairs.index)
        own = pairs["patient"].fillna("")
        pseudonyms = pd.Series(table.home.pseudonyms(given), index=pairs.index)
        same = (_plain(given) == _plain(own)) | (pseudonyms == own) | (pseudonyms == pairs["patient_key"])
        pairs = pairs[same | (given == "") | (own == "")]
    if by_id and pairs is not None and pairs.empty:
        raise InputError(
            f"{count(by_id, 'row')} of {table.table_name} have the ID of a case in the column '{key}', but each "
            "gives another patient or date than that case has. Check that the table is for this set."
        )
    if pairs is None or pairs.empty:
        example = case_names(next(iter(sets.values())).table).iloc[0]
        raise InputError(
            f"No row of {table.table_name} matches a case by its column '{key}', which has values such as "
            f"'{table.cells[key].iloc[0]}'. The cases have names such as '{example}'. Check the table and the set."
        )
    unmatched = table.cells[key][~table.cells.index.isin(pairs["row"])]
    # A case that was exported twice is one case. Two with one number are not.
    each = pairs.sort_values("picture").groupby(["row", "set"])["picture"].first()
    torn = pairs["row"].isin(each.index.get_level_values("row")[each.groupby("row").transform("nunique") > 1])
    ambiguous, pairs = table.cells[key][pairs["row"][torn].unique()], pairs[~torn]
    blank = labels.isna().all(axis=1)
    additions, changes, differing = {}, [], list[str]()
    for set_id, found in pairs[~pairs["row"].isin(labels.index[blank])].groupby("set"):
        rows = merged(labels.loc[found["row"]], found["case"].to_numpy())
        additions[set_id] = rows.table.assign(case=found["case"].to_numpy()[rows.first_rows])
        differing += [case for mask in rows.differing.values() for case in additions[set_id]["case"][mask]]
        changes.append(_beside_the_earlier(sets[set_id], additions[set_id]))
    compared = pd.concat(changes).drop_duplicates() if changes else pd.DataFrame(columns=["case", "differs"])
    differs = compared["differs"].astype(bool)
    return LabelMatch(
        table_name=table.table_name,
        key=key,
        additions=additions,
        rows=len(table.cells),
        without_label=int(blank[pairs["row"].unique()].sum()),
        unmatched=unmatched.tolist(),
        ambiguous=ambiguous.tolist(),
        unchanged=len(set(compared["case"]) - set(compared["case"][differs])),
        contradictions=compared[differs].drop(columns="differs"),
        torn=list(dict.fromkeys(differing)),
    )


def _date_header(sets: list[Cases], roles: Roles) -> str | None:
    """Only under the sets' own header is it the case's date. Under another it may be the biopsy's."""
    own = {class_key(part.header) for cases in sets for part in cases.parts if part.part == "date"}
    return next(
        (header for header, name in roles.names.items() if name == "date" and class_key(header) in own), None
    )


def _dates(table: Source, header: str, pairs: pd.DataFrame) -> pd.Series:
    """Where day and month could be swapped, in the order that fits more cases."""
    assert table.cells is not None
    readings = (
        read_dates(table.cells[header], source=table.table_name, day_first=order, required=pd.Index([]))[0]
        for order in (True, False)
    )
    placed = (days[pairs["row"]].set_axis(pairs.index) for days in readings)
    return max(placed, key=lambda days: (days == pairs["date"]).sum())


def _label_columns(
    sets: list[Cases], table: Source, columns: Mapping[str, str]
) -> tuple[Roles, pd.DataFrame]:
    """The table's labels as text, missing where unknown. The sets' outputs show which columns are conditions."""
    assert table.cells is not None
    cells, own = table.cells, roles_of(table, Reading(dict(columns)))
    outputs = [
        name
        for name in sets[0].table
        if name.startswith(("score_", "result_")) and name not in own.names.values()
    ]
    roles = roles_of(replace(table, cells=cells.assign(**dict.fromkeys(outputs, ""))), Reading(dict(columns)))
    roles = replace(roles, names={header: name for header, name in roles.names.items() if header in cells})
    parts = [*roles.names.values(), *outputs]
    if "condition" in (name := {column_name(header): header for header in cells}) and "label" in parts:
        conditions = cells[name["condition"]].map(class_key)
        written = cells[next(h for h, part in roles.names.items() if part == "label")]
        found = pd.DataFrame(
            {f"label_{each}": written.where(conditions == each, "") for each in conditions.unique()}
        )
    else:
        found = cells.rename(columns=roles.names)[part_columns("label", parts)]
    if found.empty:
        free = [h for h, part in roles.names.items() if part not in (*IDENTIFIERS, IGNORED, "date", "id")]
        if len(free) != 1 or is_score(roles.names[free[0]]):
            answers = {header: {header: "label"} for header in free[:12] if not is_score(roles.names[header])}
            if not answers:
                raise InputError(f"{table.table_name} has no column of labels. Add one, called 'label'.")
            raise ColumnQuestionError(f"Which column of {table.table_name} is the label?", answers)
        found = cells[free].set_axis(["label"], axis=1)
    for cases in sets:
        answers_only = "label" in found and all(
            is_yes_or_no(class_key(each)) for each in tidied(found["label"]).dropna().unique()
        )
        if answers_only and found["label"].any() and len(conditions_of(cases)) > 1:
            raise InputError(
                f"'{cases.name}' has results for several conditions, and {table.table_name} says only yes or no. Name "
                f"its column after the condition, such as '{conditions_of(cases)[0]}'."
            )
        if (has := part_columns("label", cases.table)) and ("label" in has) != ("label" in found):
            raise InputError(
                f"'{cases.name}' has its labels in {listing(has)}, and {table.table_name} in {listing(found)}. Give "
                "them in the same way: one column for all, or one for each condition."
            )
    return roles, found.apply(lambda column: column.where(tidied(column).notna()))


def _plain(names: pd.Series) -> pd.Series:
    return plain_key(names.astype("str").str.replace("\\", "/").str.removeprefix("./"))


def _spellings(table: Source, header: str, *, hashed: bool) -> pd.DataFrame:
    """Each row's key: as it is written and, for cases that DICOM names, as its keyed hash."""
    assert table.cells is not None
    written = table.cells[header]
    keys = [_plain(written), *([written.map(case_keys(table.home))] if hashed else [])]
    return pd.concat(keys).rename("key").rename_axis("row").reset_index().drop_duplicates()


def _keys(cases: Cases) -> pd.DataFrame:
    """Every ID that leads to a case: its own name, that name without folders, and those in its rows of the table."""
    names = case_names(cases.table)
    own = pd.DataFrame(
        {"case": names, "picture": cases.records["picture"], "patient": cases.table["patient"]}
    )
    own["date"] = cases.table.get("date", pd.Series(index=own.index, dtype="datetime64[s]"))
    own["patient"] = own["patient"].mask(cases.records["patient_assumed"])
    own["patient_key"] = cases.records.get("patient_key")
    short = names.str.rpartition("/")[2]
    found = [
        own.assign(key=_plain(names), kind="name"),
        own.assign(key=_plain(short), kind="file")[~short.duplicated(keep=False)],
    ]
    found += [
        own.assign(key=cases.records[name], kind=name).dropna(subset="key")
        for name in CASE_LINKS
        if name in cases.records
    ]
    parts = {each.header: each.part for each in cases.parts}
    for header in cases.cells:
        if names_a_key(header) or parts.get(header) in ("file", "case"):
            rows = pd.DataFrame(
                {"case": cases.row_cases, "key": _plain(cases.cells[header][cases.row_cases.index])}
            )
            found.append(
                own.merge(rows[rows["key"] != ""].drop_duplicates()).assign(
                    kind=f"column {spelled_role(header)} {parts.get(header)}"
                )
            )
    return pd.concat(found)


def _beside_the_earlier(cases: Cases, added: pd.DataFrame) -> pd.DataFrame:
    """For each label that a case already had: both, and whether they differ in more than spelling."""
    found = [pd.DataFrame(columns=["case", "column", "earlier", "now", "differs"])]
    for column in added.columns.intersection(part_columns("label", cases.table)):
        earlier = as_text(cases.table[column]).where(tidied(cases.table[column]).notna())
        both = pd.DataFrame({"case": case_names(cases.table), "column": column, "earlier": earlier})
        both = both.merge(added[["case", column]].rename(columns={column: "now"})).dropna()
        alike = tidied(pd.concat([both["earlier"], both["now"]], ignore_index=True)).astype("str").to_numpy()
        found.append(both.assign(differs=alike[: len(both)] != alike[len(both) :]))
    return pd.concat(found)
