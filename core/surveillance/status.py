"""Where a plan stands."""

from dataclasses import dataclass
from datetime import date

from ..files import now
from ..store.database import Connection
from ..store.run import Run
from ..store.runs import runs_of_plan
from ..store.trail import events, latest_values
from ..store.workspace import Workspace
from ..verdicts import Level
from .finding import Finding, FindingChanged
from .look import LookResult
from .look_report import LOOK
from .plan import Plan, PlanSaved


@dataclass(frozen=True)
class PlanStatus:
    """All that is known about one plan."""

    versions: list[Plan]
    looks: list[tuple[Run, LookResult]]
    findings: list[Finding]
    today: date

    @property
    def plan(self) -> Plan:
        return self.versions[-1]

    @property
    def current_looks(self) -> list[tuple[Run, LookResult]]:
        return [(run, look) for run, look in self.looks if look.plan_version == self.plan.version]

    @property
    def days(self) -> list[date]:
        return [look.day for _, look in self.looks]

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.closed is None]

    @property
    def days_overdue(self) -> int:
        latest = max([self.plan.created, *(run.created for run, _ in self.looks)])
        return max((self.today - latest.date()).days - self.plan.terms.days_between_batches, 0)

    @property
    def state(self) -> tuple[Level, str]:
        if self.open_findings:
            return Level.ALARM, "A finding is open"
        if self.days_overdue:
            return Level.UNKNOWN, "A batch is overdue"
        if not self.current_looks:
            return Level.UNKNOWN, "Waiting for the first batch"
        leading = self.current_looks[-1][1].leading
        if leading.level is Level.ALARM:  # Not green: closing a finding does not undo what raised it.
            return Level.CHANGE, "Finding closed"
        return leading.level, leading.headline


def status_of(workspace: Workspace, plan_id: str) -> PlanStatus:
    with workspace.reading() as connection:
        return read_status(connection, plan_id)


def read_status(connection: Connection, plan_id: str) -> PlanStatus:
    versions = [plan for _, plan in events(connection, PlanSaved, plan_id)]
    looks = [(run, LOOK.result_of(run)) for run in runs_of_plan(connection, plan_id)]
    findings = [each for each in latest_values(connection, FindingChanged).values() if each.plan == plan_id]
    return PlanStatus(versions, looks, findings, now().date())
