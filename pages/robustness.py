from functools import partial

import streamlit as st

from core.images.corruptions import KINDS, PAPER_KINDS, Corruption
from core.report.kinds import result_of
from core.runs import Run
from core.shift.study_results import STUDIES
from core.workflows.models import StoredModel
from core.workflows.sets import SETS
from pages.parts import choices, jobs, resources
from pages.parts.checks import Check, offer
from pages.parts.corruptions import kind_title, levels_choice, previews
from pages.parts.runs import show_run

SCREEN = "robustness"
QUESTIONS = {
    "corruptions": "How far does each corruption, a simulated fault such as blur, move each class?",
    "deployment": "Which classes differ between the reference and a real deployment set?",
    "overlap": "Which classes of a set look alike?",
}


def study() -> Run:
    from core.workflows.robustness import Study
    from core.workflows.studies import run_robustness

    encoder = resources.encoder() if features == "encoder" else None
    return run_robustness(
        kind,
        chosen,
        Study(features, balanced, seed, crop, cleanlab, corruptions, resources.model(model), encoder),
    )


def cell_maps(run: Run, model: StoredModel) -> None:
    """Attention on a clean image and its corrupted versions, for the cell that the reviewer picks."""
    panel = result_of(run).panels[0]
    used = [Corruption(*view.corruption) for view in panel.previews if view.corruption]
    st.subheader("Look inside a cell", anchor=False)
    left, middle, right = st.columns([3, 3, 1], vertical_alignment="bottom")
    label = left.selectbox("Class", dict.fromkeys(cell.row for cell in panel.cells))
    fault = middle.selectbox("Corruption", dict.fromkeys(each.kind for each in used), format_func=kind_title)

    def make() -> Run:
        from core.workflows.studies import run_corruption_maps

        levels = [each for each in used if each.kind == fault]
        return run_corruption_maps(SETS.find(run.sets[0].id), resources.loaded_model(model), label, levels)

    if right.button("Show maps", width="stretch"):
        jobs.start("Making attention maps", "cell", make, (run.id, label, fault, model))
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
ready = choices.are_ready(*chosen) and choices.are_labelled(*([] if kind == "deployment" else chosen))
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
        crop = choices.crop_choice()
    corruptions: list[Corruption] = []
    if kind == "corruptions":
        faults = st.multiselect("Corruptions", KINDS, PAPER_KINDS, kind_title)
        places = st.columns(4)
        for number, fault in enumerate(faults):
            with places[number % 4]:
                corruptions += levels_choice(fault)
        if ready and st.session_state["robustness settings"]:
            previews(chosen[0], corruptions)
settings = kind, features, balanced, seed, crop, cleanlab, corruptions, model
check = Check(
    SCREEN, "robustness", f"Studying {chosen[0].recorded_name}", study, chosen, settings, STUDIES[kind]
)
if run := offer(check, button, ready=ready):
    corrupted = kind == "corruptions" and len(result_of(run).panels[0].previews) > 1
    show_run(run, inset=partial(cell_maps, run, model) if model and corrupted else None)
