"""Preview and correct how a set is read: its patients, its columns and its dates."""

from dataclasses import replace
from textwrap import shorten

import pandas as pd
import streamlit as st

from shiftwatch.core.cases.columns import IGNORED, attribute_name, is_score
from shiftwatch.core.cases.image_set import ImageSet
from shiftwatch.core.errors import InputError
from shiftwatch.core.intake.assembly import assemble
from shiftwatch.core.intake.paths import USUAL_PATTERNS
from shiftwatch.core.intake.source import Reading, Source
from shiftwatch.core.intake.tables.dates import AmbiguousDatesError
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.wording import column_name, count

from .blocks import Painter
from .session import stored_sets
from .text import plain

_MEANINGS = {
    "file": "Image file",
    "patient": "Patient",
    "label": "True label",
    "date": "Date",
    "score": "Model score (yes or no)",
    "class score": "Model score for one class",
    "sex": "Sex",
    "age": "Age",
    "attribute": "Attribute to group by",
    IGNORED: "Not used",
}
_GIVEN, _PATTERN, _EACH = (
    "From a column of the table, or from DICOM headers",
    "From the file name or folder",
    "Each image is a different patient",
)


def reading_form(stored: StoredSet) -> None:
    source = stored_sets().source(stored)
    reading = _patients(stored)
    preview = st.container()
    if source.cells is not None:
        reading = _columns(stored, source, reading)
    with preview:
        reading, images = _tried(stored, source, reading)
        if images is not None:
            _patient_preview(images)
        changed = images is not None and reading != stored.reading
        save = st.button("Save", type="primary", disabled=not changed)
    # Below a long list of columns, the first button is out of sight.
    if save or (
        reading.columns != stored.reading.columns
        and st.button("Save", key="save columns", type="primary", disabled=not changed)
    ):
        stored_sets().change_reading(stored, reading)
        st.rerun()


def _patients(stored: StoredSet) -> Reading:
    reading, ways = stored.reading, (_GIVEN, _PATTERN, _EACH)
    current = _PATTERN if reading.patient_pattern else _EACH if reading.one_per_patient else _GIVEN
    way = st.radio(
        "How are patients told apart?", ways, ways.index(current), key=f"way {stored.id}", horizontal=True
    )
    pattern = None
    if way == _PATTERN:
        patterns = list(dict.fromkeys([*filter(None, [reading.patient_pattern]), *USUAL_PATTERNS]))
        pattern = st.selectbox(
            "Where is the patient?",
            patterns,
            format_func=lambda text: USUAL_PATTERNS.get(text, text),
            accept_new_options=True,
            key=f"pattern {stored.id}",
            help=plain("Or type a pattern, such as scan_{patient}_* where the asterisk is any text."),
        )
    elif way == _EACH:
        st.caption("Choose this only if you know it. If patients do repeat, tests will raise false alarms.")
    return replace(reading, patient_pattern=pattern, one_per_patient=way == _EACH)


def _meaning(name: str) -> str:
    return name if name in _MEANINGS else "class score" if is_score(name) else "attribute"


def _columns(stored: StoredSet, source: Source, reading: Reading) -> Reading:
    assert source.cells is not None
    st.markdown(f"**Columns of {plain(source.table_name)}**")
    mapping, chosen = column_mapping(source, stored.reading), dict(stored.reading.columns)
    headers, meanings = list(mapping), list(_MEANINGS)
    for start in range(0, len(headers), 4):
        for place, header in zip(st.columns(4), headers[start:], strict=False):
            known = _meaning(mapping[header])
            meaning = place.selectbox(
                plain(header),
                meanings,
                meanings.index(known),
                _MEANINGS.__getitem__,
                key=f"{stored.id} means {header}",
            )
            place.caption(
                plain(shorten(", ".join(source.cells[header].head(50).unique()[:3]), 60, placeholder=" …"))
            )
            if meaning != known:
                chosen = {h: name for h, name in chosen.items() if column_name(h) != column_name(header)}
                special = {"attribute": attribute_name(header), "class score": f"score_{column_name(header)}"}
                chosen[header] = special.get(meaning, meaning)
    return replace(reading, columns=chosen)


def _tried(stored: StoredSet, source: Source, reading: Reading) -> tuple[Reading, ImageSet | None]:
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


def _patient_preview(images: ImageSet) -> None:
    patients = images.table["patient"]
    if patients.isna().all():
        st.markdown(
            "This gives no patient for any image. Mark a column below as the patient, or choose another way."
        )
        return
    unknown = (
        f" The patient of {count(int(patients.isna().sum()), 'image')} stays unknown."
        if patients.isna().any()
        else ""
    )
    st.markdown(
        f"This gives **{images.describe()}**, at most {patients.value_counts().max():,} a patient.{unknown}"
    )
    some = pd.concat([images.table[patients.isna()].head(2), images.table[patients.notna()].head(4)]).head(4)
    Painter("preview").block(
        Table(["File", "Patient"], some[["file", "patient"]].fillna("Unknown").values.tolist())
    )
