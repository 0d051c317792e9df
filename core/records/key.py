"""The seal of the patient key. With another key, one patient's images would pass for two patients'."""

from ..errors import FROM_A_BACKUP, DamagedError
from ..workspace import PATIENT_KEY, home, read_secret, secret
from .seals import file_digest, latest_records
from .trail import append, changing

_KIND = "key"


def key_fault() -> str:
    record, digest = latest_records(_KIND).get(PATIENT_KEY), file_digest(path := home() / PATIENT_KEY)
    if record["seal"] == digest if record else not digest or read_secret(path):
        return ""
    return (
        f"The workspace's file {PATIENT_KEY} {'is damaged' if digest else 'is missing'}, so patients cannot be "
        f"told apart as before. {FROM_A_BACKUP}, and copy that file back from there. Or delete every set, and add "
        "them again."
    )


def check_key() -> None:
    """The first check seals it."""
    if fault := key_fault():
        raise DamagedError(fault)
    if not latest_records(_KIND):
        secret(PATIENT_KEY)
        _record("Sealed the patient key", {"seal": file_digest(home() / PATIENT_KEY)})


def bring_key_up_to_date(*, in_use: bool) -> None:
    """Seal a key that sets rest on, and give up a lost one that none does."""
    fault = key_fault()
    if in_use and not fault:
        check_key()
    elif fault and not in_use:
        (home() / PATIENT_KEY).unlink(missing_ok=True)
        _record("Gave up the lost patient key", None)


def _record(action: str, value: object) -> None:
    with changing() as connection:
        append(connection, _KIND, PATIENT_KEY, action, value)
