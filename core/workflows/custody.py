"""The workspace as a whole: its audit trail, its integrity and its backups."""

from ..records.backup import back_up, restore
from ..records.trail import read_trail
from ..records.verification import check_workspace, verify

__all__ = ["back_up", "check_workspace", "read_trail", "restore", "verify"]
