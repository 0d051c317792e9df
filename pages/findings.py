import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right
from shiftwatch.core.surveillance.findings import list_findings, open_finding
from shiftwatch.core.surveillance.plan import Plan
from shiftwatch.core.verdicts import gravity
from shiftwatch.core.wording import count
from shiftwatch.pages.parts import choices, needs
from shiftwatch.pages.parts.paging import page_of
from shiftwatch.pages.parts.records import finding_rows
from shiftwatch.pages.parts.screens import go
from shiftwatch.pages.parts.session import may, workspace
from shiftwatch.pages.parts.text import plain


def own_finding(plans: dict[str, Plan]) -> None:
    with st.expander("Open a finding yourself", icon=":material/add:"), st.form("own finding", border=False):
        plan = st.selectbox("Under the plan", plans, format_func=lambda key: plans[key].name)
        title, description = st.text_input("Title"), st.text_area("What is the concern?")
        if st.form_submit_button("Open the finding", type="primary"):
            try:
                go("finding", id=open_finding(workspace(), plans[plan], title, description).id)
            except InputError as error:
                st.error(plain(error), icon=":material/error:")


plans = {
    plan.id: plan for plan in needs.needs_a_plan("A finding records an alarm or a change, and what was done.")
}
summary, names = st.empty(), {key: plan.name for key, plan in plans.items()}
if wanted := choices.carried("Plan", {"": "All plans"} | names, "findings of", parameter="plan"):
    plans = {wanted: plans[wanted]}
found = [each for each in list_findings(workspace()) if each.plan in plans]
waiting = sorted((each for each in found if not each.closed), key=lambda each: gravity(each.level))
summary.markdown(
    f"**{count(len(waiting), 'finding')} of {len(found):,} {'needs' if len(waiting) == 1 else 'need'} a person.**"
    if found
    else "There are no findings. An alarm or a change under a plan opens one."
)
if may(Right.DECIDE):
    own_finding(plans)
ordered = [*waiting, *(each for each in found if each.closed)]
finding_rows([ordered[position] for position in page_of(len(ordered), 20, f"findings {wanted}")], names)
