"""The list of checks, in the order of their screens."""

from typing import Any

from .attention.check import ATTENTION
from .audit.check import AUDIT
from .contract import Check
from .robustness.check import ROBUSTNESS
from .sample_size.check import SAMPLE_SIZE
from .shift.check import SHIFT
from .subgroups.check import SUBGROUPS
from .triage.check import TRIAGE
from .versions.check import VERSIONS

_LISTED: list[Check[Any, Any]] = [
    SHIFT,
    SUBGROUPS,
    AUDIT,
    TRIAGE,
    ATTENTION,
    ROBUSTNESS,
    SAMPLE_SIZE,
    VERSIONS,
]
CHECKS = {check.name: check for check in _LISTED}
