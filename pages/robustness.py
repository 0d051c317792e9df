from functools import partial

import streamlit as st

from shiftwatch.core.cases.pixels.corruptions import KINDS, PAPER_KINDS, Corruption
from shiftwatch.core.checks.attention.check import ATTENTION
from shiftwatch.core.checks.attention.result import AttentionOptions
from shiftwatch.core.checks.robustness.check import ROBUSTNESS
from shiftwatch.core.checks.robustness.result import STUDIES, RobustnessOptions
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.run import Request, Run
from shiftwatch.pages.parts import choices, jobs
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.corruptions import kind_title, levels_choice, previews
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.session import may, workspace

QUESTIONS = {
    "corruptions": "How far does each corruption, a simulated fault such as blur, move each class?",
    "deployment": "Which classes differ between the reference and a real deployment set?",
    "overlap": "Which classes of a set look alike?",
}


def cell_maps(run: Run, model: StoredModel) -> None:
    """Attention on a clean image and its corrupted versions, for the cell that the reviewer picks."""
    panel = ROBUSTNESS.result_of(run).panels[0]
    used = [Corruption(*view.corruption) for view in panel.previews if view.corruption]
    st.subheader("Look inside a cell", anchor=False)
    left, middle, right = st.columns([3, 3, 1], vertical_alignment="bottom")
    label = left.selectbox("Class", dict.fromkeys(cell.row for cell in panel.cells))
    fault = middle.selectbox("Corruption", dict.fromkeys(each.kind for each in used), format_func=kind_title)

    if right.button("Show maps", width="stretch", disabled=not may(Right.RUN_CHECKS)):
        options = AttentionOptions(
            "gradcam++", label, corruptions=tuple(each for each in used if each.kind == fault)
        )
        request = Request(ATTENTION.name, {"reference": run.sets[0].id}, options, model.id)
        jobs.start("Making attention maps", "cell", partial(run_check, workspace(), request), request)
    if made := jobs.follow("cell"):
        st.session_state[f"maps of {run.id}"] = made
    if maps := st.session_state.get(f"maps of {run.id}"):
        show_run(maps, brief=True)


sets = choices.needs_sets(1, "The robustness study needs a set with labels, such as one from MedMNIST.")
kind = st.segmented_control(
    "Study",
    STUDIES,
    format_func=STUDIES.__getitem__,
    default="corruptions",
    required=True,
    label_visibility="collapsed",
)
st.caption(QUESTIONS[kind])
left, middle, right = st.columns(3)
with left:
    chosen = [choices.choose_set("reference", sets)]
with middle:
    if kind == "deployment":
        chosen.append(choices.choose_set("deployment", sets))
    else:
        others = {stored.id: stored for stored in sets if stored != chosen[0]}
        picked = st.multiselect(
            "More sets to study (optional)",
            others,
            format_func=lambda key: others[key].name,
            placeholder="None",
        )
        chosen += [others[key] for key in picked]
with right:
    model = (
        None
        if kind == "overlap"
        else choices.choose_model("Also measure a model (slower)", "None", "studied model")
    )
ready = (
    choices.have_images(*chosen)
    and choices.are_ready(*chosen)
    and choices.are_labelled(*([] if kind == "deployment" else chosen))
)
button, options = st.columns([1, 7])
with options, st.expander("Settings", key="robustness settings", on_change="rerun"):
    left, right = st.columns(2)
    with left:
        titles = {"pixels": "Pixels, as in the paper", "encoder": "The encoder's features"}
        features = st.selectbox("Compare images by", titles, format_func=titles.__getitem__)
        seed = choices.seed_choice()
    with right:
        balanced = st.toggle(
            "Balance the sizes", True, help="Unequal sizes hide shifts. The paper leaves them unequal."
        )
        cleanlab = kind != "overlap" and st.toggle("Compare with Cleanlab's non-IID score")
        preprocessing = choices.preprocessing_choice()
    corruptions: list[Corruption] = []
    if kind == "corruptions":
        faults = st.multiselect("Corruptions", KINDS, PAPER_KINDS, kind_title)
        places = st.columns(4)
        for number, fault in enumerate(faults):
            with places[number % 4]:
                corruptions += levels_choice(fault)
        if ready and st.session_state["robustness settings"]:
            previews(chosen[0], corruptions)
settings = RobustnessOptions(kind, features, balanced, seed, cleanlab, corruptions, **preprocessing)
roles = dict(zip(settings.roles(len(chosen)), chosen, strict=True))
if run := offer(
    ROBUSTNESS,
    roles,
    settings,
    button,
    model=model,
    ready=ready,
    fits=lambda run: ROBUSTNESS.result_of(run).study == kind,
):
    corrupted = kind == "corruptions" and len(ROBUSTNESS.result_of(run).panels[0].previews) > 1
    show_run(run, inset=partial(cell_maps, run, model) if model and corrupted else None)
