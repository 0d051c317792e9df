from typing import Annotated

import typer

from ..errors import InputError, TemporaryError
from ..store.actor import Role
from . import options


def people(
    name: Annotated[str, typer.Argument(help="As the trail names them, such as their email address.")] = "",
    role: Annotated[Role | None, typer.Option(help="That person's role.", case_sensitive=False)] = None,
    others: Annotated[
        Role | None, typer.Option(help="The role of everyone who is not listed.", case_sensitive=False)
    ] = None,
    unlist: Annotated[
        bool, typer.Option("--unlist", help="Give that person the role of everyone else.")
    ] = False,
    json: options.Json = False,
) -> None:
    """List or set the roles of the people on a shared server."""
    from ..access.people import known_people
    from ..render.terminal import print_rows, say
    from ..store.roles import give_others, give_role, roles_in
    from ..store.workspace import Workspace

    if bool(name) != (bool(role) or unlist) or (role and unlist):
        raise InputError("Give a person's name with either --role or --unlist.")
    workspace = Workspace.open()
    if name:
        give_role(workspace, name, role)
    if others:
        give_others(workspace, others)
    roles = roles_in(workspace.home)
    rows = [
        {"name": each, "role": roles.of(each), "listed": each in roles.named}
        for each in known_people(workspace)
    ]
    print_rows([*rows, {"name": "Everyone else", "role": roles.others, "listed": False}], json)
    if Role.ADMINISTRATOR not in (roles.others, *roles.named.values()) and not json:
        say("Nobody is an administrator, so only the command line can add sets, change plans or give roles.")


def notices(
    trial: Annotated[bool, typer.Option("--trial", help="Send a trial notice to every address.")] = False,
    json: options.Json = False,
) -> None:
    """Send the notices that are due to the addresses in SHIFTWATCH_NOTICES, and list them all."""
    from ..render.phrases import moment
    from ..render.terminal import print_json, print_rows, say
    from ..store.workspace import Workspace
    from ..surveillance.notices.destinations import check_addresses
    from ..surveillance.notices.outbox import outbox_in
    from ..surveillance.notices.sending import send_notices, send_trial, undelivered_text

    check_addresses(required=True)
    if trial:
        send_trial()
        return print_json({"sent": True}) if json else say("A trial notice was sent to every address.")
    send_notices(workspace := Workspace.open())
    outbox = outbox_in(workspace.home)
    rows = [
        {
            "since": moment(each.since),
            "plan": each.notice.plan,
            "level": each.notice.level,
            "event": each.notice.event,
            "sent": moment(each.sent) if each.sent else "",
        }
        for each in outbox.dispatches.values()
    ]
    print_rows(rows[::-1], json)
    if outbox.waiting:
        raise TemporaryError(undelivered_text(outbox.waiting))
    return None
