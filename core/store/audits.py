"""The folders of audits, as far as checking the workspace needs them. `checks/audit` knows what they hold."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..errors import FROM_A_BACKUP
from .actor import Right
from .folders import Described, Folders
from .trail import Event


class AuditChanged(Event[dict[str, Any] | None]):
    kind, right = "audit", Right.RUN_CHECKS


class AuditFolders[Item: Described](Folders[Item]):
    place, event = "audits", AuditChanged
    remedy = f"{FROM_A_BACKUP}, and copy its folder back from there."


@dataclass(frozen=True)
class _Named:
    id: str
    name: str
    created: datetime


class SealedAudits(AuditFolders[_Named]):
    description = _Named
