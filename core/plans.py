"""Plans, their looks and their findings. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass, field
from datetime import date, datetime

from .impact.result import SubgroupResult, Task
from .runs import Run
from .shift.result import ShiftResult
from .verdicts import Level

FINDING_FIELDS = {
    "owner": "Owner",
    "due": "Due date",
    "root_cause": "Root cause",
    "benefit_risk": "Effect on benefit and risk",
    "action": "Action, or why none is needed",
}
DECISIONS = ("Use the model's answer", "Graded by a person", "Retake or reject")


@dataclass(frozen=True)
class Device:
    manufacturer: str
    name: str
    model_version: str
    identifier: str
    purpose: str


@dataclass(frozen=True)
class Terms:
    """What is fixed before data arrives."""

    device: Device
    reference: str
    """A set's ID."""
    method: str = "auto"
    alpha: float = 0.05
    horizon: int = 12
    days_between_batches: int = 31
    crop: bool = False
    seed: int = 0
    model: str = ""
    """A model's ID; empty for the scores in the tables."""
    task: Task = field(default_factory=Task)
    claimed: dict[str, float] = field(default_factory=dict)
    subgroups: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    id: str
    name: str
    version: int
    terms: Terms
    reference_name: str
    reason: str
    created: datetime
    author: str


@dataclass(frozen=True)
class LookResult:
    plan_version: int
    number: int
    """Within this version of the plan, from 1."""
    batch: str
    day: date
    """Of the batch's latest image if it has dates, otherwise of its arrival."""
    pvalue: float
    alarm_line: float
    tested: bool
    likely_start: str = ""
    triage: dict[str, int] = field(default_factory=dict)
    performance: SubgroupResult | None = None
    shift: ShiftResult | None = None
    """For an alarm: the batches from the likely start against the reference, with the explanation."""
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def alarm(self) -> bool:
        return self.pvalue <= self.alarm_line


@dataclass(frozen=True)
class Finding:
    id: str
    plan: str
    plan_version: int
    run: str
    """The look that raised it, which holds the explanation."""
    title: str
    opened: datetime
    owner: str = ""
    due: date | None = None
    root_cause: str = ""
    benefit_risk: str = ""
    action: str = ""
    closed: datetime | None = None
    closed_by: str = ""
    closed_after_look: int = 0
    """Evidence starts afresh after this look."""


@dataclass(frozen=True)
class Standing:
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
        if not self.current_looks[-1][1].tested:
            return Level.UNKNOWN, "Too few patients to tell"
        if self.current_looks[-1][1].alarm:  # Not green: closing a finding does not undo the shift.
            return Level.CHANGE, "Finding closed"
        return Level.NONE, "No shift detected"
