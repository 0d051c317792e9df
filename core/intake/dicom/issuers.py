"""Issuer and ID together make a patient.

The first issuer that the workspace sees for an ID keeps that ID's plain pseudonym. So its patient still meets a table's
row, a file that names no issuer, and a set that was stored without issuers.
"""

from collections.abc import Iterable

import msgspec
from filelock import FileLock

from ...errors import FROM_A_BACKUP, DamagedError
from ...files import write_whole
from ...home import Home
from .header import Links

_FIRST_ISSUERS = "issuers.msgpack"


def patients_by_issuer(home: Home, objects: Iterable[Links]) -> dict[tuple[str, str], str]:
    """By ID and issuer, the pseudonyms of those patients whose ID another issuer had first."""
    if not (
        pairs := sorted({(each.patient, each.issuer) for each in objects if each.patient and each.issuer})
    ):
        return {}
    path = home / _FIRST_ISSUERS
    with FileLock(path.with_suffix(".lock")):
        try:
            known = msgspec.msgpack.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}
        except msgspec.DecodeError as error:
            raise DamagedError(
                f"{path} is damaged. {FROM_A_BACKUP}, and copy that file back from there."
            ) from error
        if len(first := dict(reversed(pairs)) | known) > len(known):
            write_whole(path, msgspec.msgpack.encode(first))
    others = [(patient, issuer) for patient, issuer in pairs if first[patient] != issuer]
    return dict(zip(others, home.pseudonyms(map(" of ".join, others)), strict=True))
