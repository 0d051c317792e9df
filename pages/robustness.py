import streamlit as st

from shiftwatch.core.cases.pixels.corruptions import KINDS, PAPER_KINDS, Corruption
from shiftwatch.core.checks.robustness.check import ROBUSTNESS
from shiftwatch.core.checks.robustness.result import STUDIES, RobustnessOptions
from shiftwatch.pages.parts import choices, needs, setting_choices
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.corruptions import kind_title, levels_choice, previews
from shiftwatch.pages.parts.runs import show_run

QUESTIONS = {
    "corruptions": "How far does each corruption, a simulated fault such as blur, move each class?",
    "deployment": "Which classes differ between the reference and a real deployment set?",
    "overlap": "Which classes of a set look alike?",
}


sets = needs.needs_sets(1, "The robustness study needs a set with labels, such as one from MedMNIST.")
kind = st.segmented_control(
    "Study",
    STUDIES,
    format_func=STUDIES.__getitem__,
    default="corruptions",
    required=True,
    label_visibility="collapsed",
    **choices.kept("study"),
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
            **choices.kept(f"more to study than {chosen[0].id}"),
        )
        chosen += [others[key] for key in picked]
with right:
    model = (
        None
        if kind == "overlap"
        else choices.choose_model("Also measure a model (slower)", "None", "studied model")
    )
ready = (
    needs.have_images(*chosen)
    and needs.are_ready(*chosen)
    and needs.are_labelled(*([] if kind == "deployment" else chosen))
)
button, options = st.columns([1, 7])
with options, st.expander("Settings", key="robustness settings", on_change="rerun"):
    left, right = st.columns(2)
    with left:
        titles = {"pixels": "Pixels, as in the paper", "encoder": "The encoder's features"}
        features = choices.pick("Compare images by", titles, "", "studied features")
        seed = setting_choices.seed_choice()
    with right:
        balanced = st.toggle(
            "Balance the sizes",
            True,
            help="Unequal sizes hide shifts. The paper leaves them unequal.",
            **choices.kept("balanced"),
        )
        cleanlab = kind != "overlap" and st.toggle(
            "Compare with Cleanlab's non-IID score", **choices.kept("cleanlab")
        )
        preprocessing = setting_choices.preprocessing_choice()
    corruptions: list[Corruption] = []
    if kind == "corruptions":
        faults = st.multiselect(
            "Corruptions", KINDS, PAPER_KINDS, kind_title, **choices.kept("studied corruptions")
        )
        places = st.columns(4)
        for number, fault in enumerate(faults):
            with places[number % 4]:
                corruptions += levels_choice(fault, "robustness")
        if ready and st.session_state["robustness settings"]:
            previews(chosen[0], corruptions)
if kind == "corruptions" and not corruptions:
    st.info("Choose at least one corruption under Settings.", icon=":material/info:")
    ready = False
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
    show_run(run)
