"""Preview and correct how a set is read: its patients, its columns and its dates."""

from contextlib import suppress
from dataclasses import replace
from textwrap import shorten
from typing import get_args

import pandas as pd
import streamlit as st

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.columns import IGNORED, attribute_name, is_score, part_columns
from shiftwatch.core.cases.merging import Combine
from shiftwatch.core.errors import InputError
from shiftwatch.core.intake.assembly import assemble
from shiftwatch.core.intake.paths import USUAL_PATTERNS
from shiftwatch.core.intake.source import Reading, Source
from shiftwatch.core.intake.tables.dates import AmbiguousDatesError
from shiftwatch.core.intake.tables.roles import ColumnQuestionError, Roles, roles_of
from shiftwatch.core.render.accounts import offers
from shiftwatch.core.render.blocks import Bullets, Table
from shiftwatch.core.store.set_revisions import change_reading
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.store.usual_reading import usual_reading
from shiftwatch.core.wording import class_key, count, listing, spoken

from .blocks import Painter
from .session import stored_sets
from .text import plain

_MEANINGS = {
    "file": "Image file",
    "case": "Case or accession number",
    "patient": "Patient",
    "label": "True label",
    "date": "Date",
    "score": "Model score (yes or no)",
    "class score": "Model score for one class or condition",
    "result": "Model's decision",
    "condition": "Condition of this row",
    "condition label": "True label for one condition",
    "condition result": "Model's decision for one condition",
    "site": "Site",
    "version": "Model version",
    "view": "View",
    "sex": "Sex",
    "age": "Age",
    "attribute": "Attribute to group by",
    IGNORED: "Not used",
}
_GIVEN, _PATTERN, _EACH = (
    "From a column of the table, or from DICOM headers",
    "From the file name or folder",
    "Each {} is a different patient",
)


def reading_form(stored: StoredSet) -> None:
    source = stored_sets().source(stored)
    if stored.question and (usual := usual_reading(stored_sets(), stored)):
        _offer(stored, *usual)
    reading = _patients(stored)
    if (answered := _answered(source, reading, stored.id) if stored.question else reading) is None:
        return
    reading, preview = answered, st.container()
    if source.cells is not None:
        reading = _columns(stored, source, reading)
    with preview:
        reading, images = _tried(stored, source, reading)
        if images is not None:
            _patient_preview(images)
            Painter("offers").block(Bullets([*images.by_case().merging, *offers(images)]))
        changed = images is not None and reading != stored.reading
        if changed and (subsets := stored_sets().subsets_of(stored)):
            text = f"Its {count(len(subsets), 'subset')} will follow, and may then hold other cases. Past runs stay."
            st.info(text, icon=":material/info:")
        save = st.button("Save", type="primary", disabled=not changed)
    # Below a long list of columns, the first button is out of sight.
    if save or (
        reading.columns != stored.reading.columns
        and st.button("Save", key="save columns", type="primary", disabled=not changed)
    ):
        change_reading(stored_sets(), stored, reading)
        st.rerun()


def _offer(stored: StoredSet, other: StoredSet, reading: Reading) -> None:
    answers = [
        *(["each is a different patient"] if reading.one_per_patient else []),
        *([f"the patient is in the path, as {reading.patient_pattern}"] if reading.patient_pattern else []),
        *(
            []
            if reading.day_first is None
            else [f"dates start with the {'day' if reading.day_first else 'month'}"]
        ),
        *(f"'{header}' is the {spoken(name)}" for header, name in reading.columns.items() if name != IGNORED),
    ]
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        if st.button(plain(f"Read it like '{other.name}'"), type="primary"):
            change_reading(stored_sets(), stored, reading)
            st.rerun()
        st.markdown(plain(f"There, {listing(answers, most=8)}."))


def _patients(stored: StoredSet) -> Reading:
    reading, unit = (
        stored.reading,
        stored.accounting.unit if stored.accounting else "image" if stored.has_images else "case",
    )
    each, given = (
        _EACH.format(unit),
        _GIVEN if stored.has_images or not stored.table_name else "From a column of the table",
    )
    ways = (given, _PATTERN, each) if stored.has_images else (given, each)
    current = (
        each
        if reading.one_per_patient
        else _PATTERN
        if reading.patient_pattern and stored.has_images
        else ways[0]
    )
    way = st.radio(
        "How are patients told apart?",
        ways,
        ways.index(current),
        key=f"way {stored.id} {len(stored.earlier_readings)}",
        horizontal=True,
    )
    pattern = None
    if way == _PATTERN:
        patterns = list(dict.fromkeys([*filter(None, [reading.patient_pattern]), *USUAL_PATTERNS]))
        pattern = st.selectbox(
            "Where is the patient?",
            patterns,
            format_func=lambda text: USUAL_PATTERNS.get(text, text),
            accept_new_options=True,
            key=f"pattern {stored.id} {len(stored.earlier_readings)}",
            help=plain("Or type a pattern, such as scan_{patient}_* where the asterisk is any text."),
        )
    elif way == each:
        st.caption("Choose this only if you know it. If patients do repeat, tests will raise false alarms.")
    return replace(reading, patient_pattern=pattern, one_per_patient=way == each)


def _meaning(name: str, roles: Roles) -> str:
    own = {f"condition {part}": part_columns(part, roles.names.values()) for part in ("label", "result")}
    several = next((meaning for meaning, names in own.items() if name in names), "attribute")
    return name if name in _MEANINGS else "class score" if is_score(name) else several


def _answered(source: Source, reading: Reading, key: str) -> Reading | None:
    """Asks what the table leaves open about its columns. None until that is answered."""
    try:
        assemble(source, reading)
    except ColumnQuestionError as asked:
        answer = st.radio(plain(asked.question), asked.answers, None, plain, key=f"{key} {asked.question}")
        return replace(reading, columns=reading.columns | asked.answers[answer]) if answer else None
    except InputError:  # It is shown beside the preview.
        pass
    return reading


def _columns(stored: StoredSet, source: Source, reading: Reading) -> Reading:
    assert source.cells is not None
    st.markdown(f"**Columns of {plain(source.table_name)}**")
    roles, chosen = roles_of(source, reading), dict(reading.columns)
    headers, meanings = list(roles.names), list(_MEANINGS)
    for start in range(0, len(headers), 4):
        for place, header in zip(st.columns(4), headers[start:], strict=False):
            known = _meaning(roles.names[header], roles)
            key = f"{stored.id} {len(stored.earlier_readings)} means {header}"
            meaning = place.selectbox(
                plain(header), meanings, meanings.index(known), _MEANINGS.__getitem__, key=key
            )
            values = shorten(", ".join(source.cells[header].head(50).unique()[:3]), 60, placeholder=" …")
            place.caption(
                plain(
                    "\n".join(filter(None, [values, roles.reasons.get(header) if meaning == known else ""]))
                )
            )
            if meaning != known:
                chosen = {h: name for h, name in chosen.items() if class_key(h) != class_key(header)}
                name = class_key(header).removeprefix("prob_")
                special = {
                    "class score": f"score_{name}",
                    "condition label": f"label_{name}",
                    "condition result": f"result_{name}",
                }
                chosen[header] = (
                    attribute_name(header) if meaning == "attribute" else special.get(meaning, meaning)
                )
    with suppress(InputError):  # That is shown beside the preview.
        after = roles_of(source, replace(reading, columns=chosen))
        for header in (
            each for each in headers if each not in chosen and after.names.get(each) != roles.names[each]
        ):
            meaning = _MEANINGS[_meaning(after.names.get(header, IGNORED), after)]
            st.info(plain(f"Another column takes the place of '{header}', which becomes: {meaning}."))
    combine = st.radio(
        "Where a case has several scores, use",
        get_args(Combine),
        get_args(Combine).index(reading.combine),
        lambda name: f"The {name}",
        key=f"combine {stored.id} {len(stored.earlier_readings)}",
        horizontal=True,
    )
    return replace(reading, columns=chosen, combine=combine)


def _tried(stored: StoredSet, source: Source, reading: Reading) -> tuple[Reading, Cases | None]:
    """Read the set as chosen, and ask about its dates if they are open to doubt."""
    try:
        try:
            return replace(reading, day_first=None), assemble(source, replace(reading, day_first=None))
        except AmbiguousDatesError as doubt:
            orders = {True: "Day first: 03/04 is 3 April", False: "Month first: 03/04 is 4 March"}
            known = None if reading.day_first is None else list(orders).index(reading.day_first)
            question = plain(f"Does the date {doubt.example} start with the day or with the month?")
            answer = st.radio(
                question, orders, known, orders.__getitem__, key=f"dates {stored.id}", horizontal=True
            )
            reading = replace(reading, day_first=answer)
            return reading, None if answer is None else assemble(source, reading)
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
        return reading, None


def _patient_preview(images: Cases) -> None:
    patients = images.table["patient"]
    if patients.isna().all():
        st.markdown(
            f"This gives no patient for any {images.unit}. Choose another way"
            + (", or mark a column below as the patient." if len(images.cells) else ".")
        )
        return
    unknown = (
        f" The patient of {count(int(patients.isna().sum()), images.unit)} stays unknown."
        if patients.isna().any()
        else ""
    )
    st.markdown(
        f"This gives **{images.describe()}**, at most {patients.value_counts().max():,} a patient.{unknown}"
    )
    some = pd.concat([images.table[patients.isna()].head(2), images.table[patients.notna()].head(4)]).head(4)
    Painter("preview").block(
        Table([some.columns[0].capitalize(), "Patient"], some.iloc[:, :2].fillna("Unknown").values.tolist())
    )
