"""The images behind one cell of a robustness study, with the model's maps."""

import numpy as np
import streamlit as st

from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.views import View
from shiftwatch.core.checks.attention.report import READING
from shiftwatch.core.checks.robustness.report import shift_in_words
from shiftwatch.core.checks.robustness.result import WHOLE, Panel, RobustnessResult
from shiftwatch.core.history.pictures import images_at_hand, pictures_of
from shiftwatch.core.networks.model_settings import NO_MAPS_FOR_ONNX
from shiftwatch.core.render.blocks import Gallery
from shiftwatch.core.render.charts import Heatmap
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.run import Run

from .blocks import Painter
from .session import stored_models, workspace
from .text import plain

_CLICKED = "clicked cell"


def note_click(heatmap: Heatmap, row: int, column: int) -> None:
    st.session_state[_CLICKED] = heatmap.title, heatmap.columns[column], heatmap.rows[row]


def cell_picker(run: Run, result: RobustnessResult) -> None:
    """The same choice as a click on a cell, for a keyboard."""
    panels = {panel.title: panel for panel in result.panels}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("**Click a cell to see its images,** or choose one here.", width="content")
        title = st.selectbox("Set", panels) if len(panels) > 1 else result.panels[0].title
        label = st.selectbox("Class", dict.fromkeys(cell.row for cell in panels[title].cells))
        change = st.selectbox("Change", dict.fromkeys(cell.column for cell in panels[title].cells))
        if st.button("Show its images"):
            st.session_state[_CLICKED] = title, label, change
    if clicked := st.session_state.pop(_CLICKED, None):
        _inside(run, result.model, panels[clicked[0]], *clicked[1:])


@st.dialog("Inside a cell", width="large")
def _inside(run: Run, model_id: str, panel: Panel, label: str, change: str) -> None:
    cell = next(each for each in panel.cells if (each.row, each.column) == (label, change))
    subject = WHOLE if label == WHOLE else f"Class '{label}'"
    st.markdown(f"**{plain(f'{subject}, {change}: {shift_in_words(cell).lower()}')}**")
    if not (rows := panel.views_of(label, change)):
        st.info("This run kept no examples. Run the study again to see them.", icon=":material/info:")
    painter = Painter("cell", pictures_of(workspace(), run))
    for title, views in rows.items():
        painter.block(Gallery(title, views))
    model = next((each for each in stored_models().all() if each.id == model_id), None)
    if model and model.settings.library == "onnx":
        st.caption(NO_MAPS_FOR_ONNX)
    elif model and rows:
        st.caption(plain(f"Where {model.name} looks. {READING}"))
        with st.spinner("Making the maps"):
            for title, views in rows.items():
                painter.block(Gallery(f"Maps. {title}", [_mapped(run, model, view, label) for view in views]))
    elif model_id and rows:
        st.caption("There are no maps, as the model of this run was deleted.")


def _mapped(run: Run, model: StoredModel, view: View, label: str) -> View:
    from shiftwatch.core.checks.attention.maps import map_of

    corruption, target = view.corruption and Corruption(*view.corruption), None if label == WHOLE else label
    for images in images_at_hand(workspace(), [each.id for each in run.sets]):
        for row in np.flatnonzero(images.records["picture"] == view.picture).tolist():
            return map_of(
                stored_models().load(model), images, row, "gradcam++", target, corruption=corruption
            )
    return view
