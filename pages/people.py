from collections.abc import Callable

import streamlit as st

from shiftwatch.core.access.people import known_people
from shiftwatch.core.errors import InputError
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.store.actor import Role
from shiftwatch.core.store.roles import give_others, give_role, roles_in
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain

DUTIES = {
    Role.GRADER: "Sees only the blind worklists that are assigned to them",
    Role.VIEWER: "Reads every screen and PDF, and changes and exports nothing",
    Role.REVIEWER: "Also runs checks and audits, records findings, issues and approves reports, and exports",
    Role.ADMINISTRATOR: "Also manages sets, models, plans and people",
    Role.NONE: "Is turned away, and their open tabs end",
}


def saving(change: Callable[[], None]) -> None:
    try:
        change()
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
        return
    st.rerun()


def role_choice(label: str, start: Role) -> Role:
    return st.selectbox(label, DUTIES, list(DUTIES).index(start), lambda role: role.label, width=240)


roles, people = roles_in(workspace().home), known_people(workspace())
st.markdown(
    f"Everyone who can sign in and is not listed has the role **{roles.others.label}**. A change holds at once, also "
    "in open tabs."
)
rows = [
    [name, roles.of(name).label, "Their own" if name in roles.named else "That of everyone else"]
    for name in people
]
Painter("people").block(Table(["Person", "Role", "Set by"], rows))
with st.form(f"person {roles}"), st.container(horizontal=True, vertical_alignment="bottom"):
    name = st.selectbox(
        "Person",
        people,
        None,
        accept_new_options=True,
        placeholder="Choose, or type the name of their sign-in",
    )
    role = role_choice("Their role", Role.REVIEWER)
    if st.form_submit_button("Give the role", type="primary"):
        saving(lambda: give_role(workspace(), name or "", role))
with st.form(f"others {roles}"), st.container(horizontal=True, vertical_alignment="bottom"):
    others = role_choice("Everyone else", roles.others)
    if st.form_submit_button("Give it to everyone else"):
        saving(lambda: give_others(workspace(), others))
Painter("roles").block(
    Table(["Role", "What it allows"], [[role.label, duty] for role, duty in DUTIES.items()])
)
