"""The folders of audits, as far as the store needs them. `checks/audit` knows what they hold."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..errors import FROM_A_BACKUP, InputError
from .actor import Right
from .folders import Described, Folders
from .run import Request
from .trail import Event


class AuditChanged(Event[dict[str, Any] | None]):
    kind, right = "audit", Right.RUN_CHECKS


class AuditFolders[Item: Described](Folders[Item]):
    place, event = "audits", AuditChanged
    remedy = f"{FROM_A_BACKUP}, and copy its folder back from there."


def audited_by(request: Request) -> list[str]:
    """The IDs of the sets that get an audit's labels."""
    return [set_id for role, set_id in request.sets.items() if role != "reference"]


@dataclass(frozen=True)
class _Round:
    sheets: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Outline:
    id: str
    name: str
    created: datetime
    request: Request
    rounds: list[_Round]


class SealedAudits(AuditFolders[_Outline]):
    description = _Outline

    def refuse_while_graded(self, name: str, set_ids: Collection[str], withdrawn: Collection[str]) -> None:
        """An open round finds its cases by their results or pixels, so its grades would be lost."""
        for audit in self.all():
            audited = set(audited_by(audit.request))
            if (
                audit.rounds[-1].sheets is None
                and audit.id not in withdrawn
                and not audited.isdisjoint(set_ids)
            ):
                raise InputError(
                    f"Cases of '{name}' are being graded in the audit {audit.id}, so it was left as it is. Finish that "
                    "round or discard the audit, and try again."
                )
