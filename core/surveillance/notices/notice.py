"""What a notice says: the plan, the level, the kind of event and a link. Nothing of a case, a site or a patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from ...environment import setting
from ...verdicts import Level
from ..status import PlanStatus

_OWN_ADDRESS = "http://localhost:8501"


@dataclass(frozen=True)
class Notice:
    key: str
    """The same for the same event, so that it is sent once."""
    plan: str
    level: Level
    event: str
    screen: str = ""
    """With its query."""

    @property
    def title(self) -> str:
        return " ".join(f"Shiftwatch, {self.plan}: {self.level.word}".split())

    @property
    def body(self) -> str:
        address = setting("URL").rstrip("/") or _OWN_ADDRESS
        return f"{self.event}\nPlan: {self.plan}\nLevel: {self.level.word}\n{address}/{self.screen}"


def plan_screen(plan_id: str) -> str:
    return f"device?{urlencode({'plan': plan_id})}"


def notices_of(status: PlanStatus) -> Iterator[Notice]:
    """All that holds now. They follow from the records, so an alarm that was recorded cannot miss its notice."""
    plan = status.plan
    for finding in status.open_findings:
        screen = f"finding?{urlencode({'id': finding.id})}"
        if finding.run and finding.run not in status.withdrawn:
            event = "There is a new alarm." if finding.level is Level.ALARM else "There is a new change."
            yield Notice(f"finding {finding.id}", plan.name, finding.level, event, screen)
        if finding.days_overdue(status.today):
            yield Notice(
                f"overdue {finding.id} {finding.due}",
                plan.name,
                finding.level,
                "A finding is overdue.",
                screen,
            )
    if status.days_overdue:
        key = f"overdue {plan.id} {status.batch_due}"
        yield Notice(key, plan.name, Level.UNKNOWN, "A batch is overdue.", plan_screen(plan.id))
