"""The seal of the patient key. With another key, one patient's images would pass for two patients'."""

from typing import Any

from ..errors import FROM_A_BACKUP, DamagedError
from ..home import PATIENT_KEY, Home, read_secret
from .seals import file_digest, latest_records
from .trail import Event
from .workspace import Workspace


class KeySealed(Event[dict[str, Any] | None]):
    kind = "key"


def key_fault(home: Home) -> str:
    record, digest = (
        latest_records(home, KeySealed.kind).get(PATIENT_KEY),
        file_digest(path := home / PATIENT_KEY),
    )
    if record["seal"] == digest if record else not digest or read_secret(path):
        return ""
    return (
        f"The workspace's file {PATIENT_KEY} {'is damaged' if digest else 'is missing'}, so patients cannot be "
        f"told apart as before. {FROM_A_BACKUP}, and copy that file back from there. Or delete every set, and add "
        "them again."
    )


def check_key(workspace: Workspace) -> None:
    """The first check seals it."""
    home = workspace.home
    if fault := key_fault(home):
        raise DamagedError(fault)
    if not latest_records(home, KeySealed.kind):
        home.secret(PATIENT_KEY)
        workspace.record(
            KeySealed(PATIENT_KEY, "Sealed the patient key", {"seal": file_digest(home / PATIENT_KEY)})
        )


def bring_key_up_to_date(workspace: Workspace, *, in_use: bool) -> None:
    """Seal a key that sets rest on, and give up a lost one that none does."""
    fault = key_fault(workspace.home)
    if in_use and not fault:
        check_key(workspace)
    elif fault and not in_use:
        (workspace.home / PATIENT_KEY).unlink(missing_ok=True)
        workspace.record(KeySealed(PATIENT_KEY, "Gave up the lost patient key", None))
