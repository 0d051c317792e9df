"""All that the sections of a periodic report draw on."""

from dataclasses import dataclass
from datetime import date, datetime

from ...checks.subgroups.result import SubgroupResult
from ...store.run import Run
from ..look import LookResult
from ..plan import Plan
from ..status import PlanStatus


@dataclass(frozen=True)
class Period:
    status: PlanStatus
    """With the period's looks and findings only."""
    start: date
    end: date
    issued: datetime
    issuer: str
    performance: SubgroupResult | None
    why_no_performance: str
    robustness: Run | None
    trail_problems: list[str]
    trail_limits: list[str]

    @property
    def looks(self) -> list[LookResult]:
        return [result for _, result in self.status.looks]

    @property
    def first_alarms(self) -> list[LookResult]:
        """The first of each run of alarms; the rest would say the same again."""
        return [
            look
            for before, look in zip([None, *self.looks], self.looks, strict=False)
            if look.alarm and not (before and before.alarm and look.leading.likely_start != look.batch)
        ]

    @property
    def plans(self) -> list[Plan]:
        used = {result.plan_version for result in self.looks}
        return [plan for plan in self.status.versions if plan.version in used]
