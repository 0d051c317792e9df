"""People's roles on a shared server. They lie in a file, as every request needs them. The trail has each change."""

from dataclasses import dataclass, field, replace

import msgspec
from filelock import FileLock

from ..errors import InputError
from ..files import read_state, write_whole
from ..home import Home
from ..wording import without_controls
from .actor import Right, Role
from .trail import Event
from .workspace import Workspace

_ROLES = "roles.json"
_LONGEST_NAME = 300


@dataclass(frozen=True)
class Roles:
    named: dict[str, Role] = field(default_factory=dict)
    others: Role = Role.ADMINISTRATOR
    """So that a server whose people have no roles works as it did."""

    def of(self, name: str) -> Role:
        return next(
            (role for each, role in self.named.items() if each.casefold() == name.casefold()), self.others
        )


class RoleGiven(Event[Role | None]):
    """Its subject is the person's name, or empty for all who are not named."""

    kind, right = "role", Right.MANAGE_PEOPLE


def roles_in(home: Home) -> Roles:
    return read_state(home / _ROLES, Roles) or Roles()


def give_role(workspace: Workspace, name: str, role: Role | None) -> None:
    """None takes a person off the list, and so gives them the role of all others."""
    if not (name := " ".join(without_controls(name).split())) or len(name) > _LONGEST_NAME:
        raise InputError("Give the person's name as they sign in, such as their email address.")
    with FileLock(workspace.home / "roles.lock"):
        roles = roles_in(workspace.home)
        name = next((each for each in roles.named if each.casefold() == name.casefold()), name)
        named = {each: own for each, own in (roles.named | {name: role}).items() if own}
        action = f"Gave {name} the role: {role.label}" if role else f"Took {name} off the list of roles"
        _save(workspace, roles, replace(roles, named=named), RoleGiven(name, action, role))


def give_others(workspace: Workspace, role: Role) -> None:
    with FileLock(workspace.home / "roles.lock"):
        roles = roles_in(workspace.home)
        event = RoleGiven("", f"Gave everyone who is not listed the role: {role.label}", role)
        _save(workspace, roles, replace(roles, others=role), event)


def _save(workspace: Workspace, earlier: Roles, roles: Roles, event: RoleGiven) -> None:
    workspace.require(RoleGiven)
    actor = workspace.actor
    if actor.is_person and roles.of(actor.name) is not Role.ADMINISTRATOR:
        raise InputError(
            "That would take away your own right to change roles. "
            + (
                "Ask another administrator to do it."
                if event.subject
                else "List yourself as an administrator first."
            )
        )
    if roles != earlier:
        workspace.record(event)
        write_whole(workspace.home / _ROLES, msgspec.json.encode(roles))
