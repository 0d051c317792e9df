"""A table without images as cases: a row for each, with the device's answer."""

import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import is_score, part_columns, score_columns
from ..cases.limits import DAYS_OF_A_CASE
from ..cases.merging import merged, rule_in_words
from ..cases.values import MISSING
from ..errors import InputError
from ..wording import listing
from .patients import FROM_THE_TABLE, each_a_patient, patients_of
from .source import Reading, Source
from .tables.roles import candidates, roles_of
from .tables.rows import named_rows, typed

_FOOTER = r"(grand |sub)?totals?:?|sum(me)?|mean|average|gesamt|\W+"


def assemble_results(source: Source, reading: Reading) -> Cases:
    assert source.cells is not None
    roles, notices = roles_of(source, reading), list[str]()
    rows = named_rows(source, roles, reading, source.cells.index, notices)
    key = "file" if "file" in rows and "case" not in rows else "case"
    rows = _without_footers(rows, key, source.table_name, notices)
    unnamed = "row " + rows.index.to_series().astype("str")
    given = rows.pop(key) if key in rows else pd.Series(index=rows.index, dtype="str")
    names = given.mask(given.str.lower().isin(MISSING)).fillna(unnamed)
    if "file" in rows:
        names = names.mask(given.isna(), rows.pop("file")).fillna(unnamed)
    found = merged(rows, names.str.lower(), reading.combine)
    row_cases = names.iloc[found.first_rows].iloc[pd.factorize(names.str.lower())[0]].set_axis(rows.index)
    own_names = names.iloc[found.first_rows].reset_index(drop=True)
    for column, advice in (
        ("patient", "Check which column is the case"),
        ("sex", "If case numbers start anew, give each period a table"),
        ("version", "Give each version a table"),
    ):
        if column in found.differing:
            raise InputError(
                f"In {source.table_name}, the rows of {listing(own_names[found.differing[column]], most=3)} differ in "
                f"their {column}. {advice}, or correct them."
            )
    if "date" in found.differing:
        days = pd.to_datetime(rows["date"]).groupby(names.str.lower().to_numpy(), sort=False)
        if len(apart := own_names[((days.max() - days.min()).dt.days > DAYS_OF_A_CASE).to_numpy()]):
            raise InputError(
                f"In {source.table_name}, the rows of {listing(apart, most=3)} are dated weeks apart. If case numbers "
                "start anew, give each period a table. If they are one case, mark the date as not used."
            )
    table = typed(found.table, notices)
    identity = _identities(source, table, own_names, named=given.iloc[found.first_rows].notna().to_numpy())
    written = (
        table.pop("patient").fillna("")
        if "patient" in table
        else pd.Series("", index=table.index, dtype="str")
    )
    patients, rule = patients_of(written, FROM_THE_TABLE if "patient" in rows else "", own_names, reading)
    assumed = patients.isna()
    if reading.one_per_patient:
        patients, rule = each_a_patient(patients, rule, "case " + own_names, "case", notices)
    return Cases(
        name=source.name,
        home=source.home,
        table=pd.concat([own_names.rename(key), patients.rename("patient"), table], axis=1),
        records=pd.DataFrame(
            {"table_row": rows.index[found.first_rows], "picture": identity, "patient_assumed": assumed}
        ),
        cells=source.cells,
        row_cases=row_cases,
        combine=reading.combine,
        merging=tuple(rule_in_words(found, len(rows), "case", reading.combine)),
        parts=roles.parts,
        candidates=candidates(source, roles, [*roles.names.values(), *(["patient"] if rule else [])]),
        patient_rule=rule,
        notices=tuple(notices),
        synthetic=source.synthetic,
    )


def _without_footers(rows: pd.DataFrame, key: str, table_name: str, notices: list[str]) -> pd.DataFrame:
    """A row of totals, or one of units or remarks, is no case."""
    telling = [*score_columns(rows), *part_columns("result", rows), *part_columns("label", rows)]
    blank = rows.reindex(columns=["patient", "date"]).isna().all(axis=1)
    if key not in rows or not blank.any():
        return rows
    names = rows[key][blank]
    odd = names.str.fullmatch(_FOOTER, case=False) | (names.isna() & rows[telling][blank].isna().all(axis=1))
    if odd.any() and odd.sum() < len(rows):
        notices.append(
            f"Row {listing(names.index[odd])} of {table_name} describes no case, and was passed over."
        )
        return rows.drop(names.index[odd])
    return rows


def _identities(source: Source, table: pd.DataFrame, names: pd.Series, named: np.ndarray) -> pd.Series:
    """Keyed hashes, as they enter the history. A case that is exported again keeps its own, whatever its label.

    Case numbers may start anew each month, so the date, the patient and the answer are part of it. A row that has no
    ID is known only by its place in this very table.
    """
    columns = [
        *(name for name in ("patient", "date") if name in table),
        *score_columns(table),
        *part_columns("result", table),
    ]
    parts = (
        table[columns]
        .astype({name: "str" for name in columns if not is_score(name)})
        .assign(name=names.str.lower())
    )
    if not named.all():
        parts["table"] = np.where(named, 0, pd.util.hash_pandas_object(parts).to_numpy().sum(dtype=np.uint64))
    key = source.home.pseudonyms(["the identities of cases"])[0][-16:]
    hashes = pd.util.hash_pandas_object(parts, index=False, hash_key=key).to_numpy()
    return pd.Series(np.frombuffer(hashes.tobytes().hex().encode(), "S16").astype(str), dtype="str")
