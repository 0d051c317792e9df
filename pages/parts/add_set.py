"""The ways to add a set."""

import io
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from shiftwatch.core.intake import medmnist
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_medmnist, add_path, add_upload
from shiftwatch.core.wording import count, listing

from . import jobs, pacs
from .example import example_controls
from .session import server_access, workspace
from .text import plain

_SCREEN = "data"


def add_set_form() -> None:
    ways: dict[str, Callable[[], None]] = {
        "Upload files": partial(_upload, folder=False),
        "Upload a folder": partial(_upload, folder=True),
        "Results without images": _results,
        "Folder on the server": _server_folder,
        "The PACS": partial(pacs.set_form, _SCREEN),
        "MedMNIST": _medmnist,
        "The example": example_controls,
    }
    way = st.segmented_control("What do you have?", list(ways), default="Upload files", required=True)
    ways[way]()


def empty_the_uploaders() -> None:
    """By new keys, which frees their memory. Not before a set is added, or a refusal would cost the upload."""
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1


def _upload(*, folder: bool) -> None:
    turn = st.session_state.setdefault("uploads", 0)
    left, right = st.columns(2)
    # No filter on type: DICOM files often have no extension.
    files: Any = left.file_uploader(
        "A folder of images" if folder else "Images, or a ZIP or tar archive",
        accept_multiple_files="directory" if folder else True,
        key=f"images {folder} {turn}",
        help="JPEG, PNG, TIFF, BMP, WebP or DICOM. A table at the top of a folder or archive is used too.",
    )
    tables = right.file_uploader(
        "Its tables, CSV or Excel (optional)",
        accept_multiple_files=True,
        key=f"table {turn}",
        help="A row for each image: its file name, then patient, label, date, model score and any others.",
    )
    _name_and_add(files, tables, turn, folder=folder)


def _results() -> None:
    turn = st.session_state.setdefault("uploads", 0)
    tables = st.file_uploader(
        "Tables of the device's results, CSV or Excel",
        accept_multiple_files=True,
        key=f"results {turn}",
        help="A row for each case or image, with a score or a decision. Several tables are joined by the file, case "
        "or accession number that they share. Labels can come now or later.",
    )
    _name_and_add([], tables, turn, folder=False)


def _name_and_add(images: Sequence[Any], tables: Sequence[Any], turn: int, *, folder: bool) -> None:
    files = images or tables
    suggested = (
        files[0].name.split("/")[0].split(".")[0] if files and (folder or len(files) == 1) else "Upload"
    )
    name = (
        st.text_input(
            "Name", placeholder=suggested if files else "Such as Validation, or March", key=f"name {turn}"
        ).strip()
        or suggested
    )
    if st.button("Add set", type="primary", disabled=not files):
        uploads = (
            [Entry(file.name, io.BytesIO(file.getvalue())) for file in each] for each in (images, tables)
        )
        work = partial(add_upload, workspace(), *uploads, name=name)
        jobs.start(f"Adding {name}", _SCREEN, work, [file.file_id for file in files])


def _server_folder() -> None:
    roots = server_access().roots
    if roots == []:
        st.info("This shared server allows no folders. Whoever runs it can name some in SHIFTWATCH_ROOTS.")
        return
    with st.form(f"server folder {st.session_state.get('newest set')}", border=False):
        place = st.text_input("Path of a folder, an archive or a table")
        st.caption(
            plain(
                "A folder is read where it is, and never changed."
                + (f" Allowed: {listing(roots)}." if roots else "")
            )
        )
        left, right = st.columns(2)
        table = left.text_input("Path of its table (optional)", placeholder="Those at the top of the folder")
        name = right.text_input("Name", placeholder="The folder's name").strip()
        if st.form_submit_button("Add set", type="primary"):
            if not place.strip():
                st.error("Type the path of a folder, an archive or a table first.")
                return
            path, tables = _typed_path(place), [_typed_path(table)] if table.strip() else []
            work = partial(
                add_path,
                workspace(),
                path,
                Reading(),
                name=name,
                tables=tables,
                roots=roots,
                ask_later=True,
            )
            jobs.start(f"Adding {name or path.name}", _SCREEN, work, (path, tables))


def _typed_path(text: str) -> Path:
    """File managers put quotation marks around a copied path."""
    return Path(os.path.expanduser(text.strip().strip("\"'")))  # noqa: PTH111 - never raises for an unknown user


def _medmnist() -> None:
    catalogue = medmnist.catalogue()
    left, right = st.columns(2)
    name = left.selectbox("Collection", catalogue, format_func=lambda key: catalogue[key].title)
    size = right.selectbox("Image size in pixels", medmnist.SIZES)
    chosen = catalogue[name]
    st.caption(
        plain(
            f"{count(chosen.images, 'public image')}, up to {chosen.images * size**2 * 3 / 1e6:,.0f} MB unpacked, "
            f"downloaded from Zenodo. Yang et al., Scientific Data 2023; licence {chosen.licence}."
        )
    )
    if st.button("Download and add", type="primary"):
        jobs.start(f"Adding {chosen.title} {size}", _SCREEN, partial(add_medmnist, workspace(), name, size))
