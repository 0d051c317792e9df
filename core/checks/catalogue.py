"""The list of checks, in the order of their screens."""

from typing import Any

from .attention.check import ATTENTION
from .contract import Check
from .robustness.check import ROBUSTNESS
from .sample_size.check import SAMPLE_SIZE
from .shift.check import SHIFT
from .subgroups.check import SUBGROUPS
from .triage.check import TRIAGE

_LISTED: list[Check[Any, Any]] = [SHIFT, SUBGROUPS, TRIAGE, ROBUSTNESS, ATTENTION, SAMPLE_SIZE]
CHECKS = {check.name: check for check in _LISTED}
