"""All that the sections of a periodic report draw on."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from ...checks.audit.stored import StoredAudit
from ...checks.subgroups.result import SubgroupResult
from ...store.run import Run
from ..finding import Finding
from ..incident import Incident
from ..look import LookResult, Measure
from ..monitors.signal import Signal
from ..plan import Plan
from ..status import Looked, PlanStatus


@dataclass(frozen=True)
class VersionFigures:
    """Of the cases that are dated in the period, and were counted under one version of the plan."""

    plan: Plan
    cases: int = 0
    """In the unit of their sets, as the ledger counts them."""
    unplaced: int = 0
    """Counted in the period's batches, but no longer at hand."""
    by_month: dict[str, list[Measure]] = field(default_factory=dict)
    whole: list[Measure] = field(default_factory=list)
    performance: SubgroupResult | None = None
    why_no_performance: str = ""


@dataclass(frozen=True)
class Period:
    status: PlanStatus
    start: date
    end: date
    issued: datetime
    issuer: str
    conclusion: str
    batches: list[Looked]
    """Those with any day in the period."""
    versions: list[VersionFigures]
    previous: tuple[date, date]
    before: list[VersionFigures]
    """Of the previous period, which is as long."""
    decisions: Counter[str]
    robustness: Run | None
    audits: list[tuple[StoredAudit, Run | None]]
    """Those that drew from its batches, each with its latest result if that stands."""
    attachments: Counter[str]
    """By finding."""
    trail_problems: list[str]
    trail_limits: list[str]

    @property
    def looks(self) -> list[LookResult]:
        return [look for _, look in self.batches]

    @property
    def plans(self) -> list[Plan]:
        return [each.plan for each in self.versions]

    def of_version(self, plan: Plan) -> str:
        """It ends a title, where there are several."""
        return f", version {plan.version} of the plan" if len(self.versions) > 1 else ""

    @cached_property
    def _raised(self) -> list[tuple[Run, int, Signal]]:
        """Each alarm or change about a batch of the period, from whichever look, with the plan's version."""
        own = {(look.plan_version, look.number) for look in self.looks}
        return [
            (run, look.plan_version, signal)
            for run, look in self.status.looks
            if run.id not in self.status.withdrawn
            for signal in look.signals
            if signal.level.needs_a_person
            and any((look.plan_version, number) in own for number in signal.span or [look.number])
        ]

    @property
    def faults(self) -> list[tuple[int, Signal]]:
        """A lasting one comes once. One that no longer stands is left to its finding."""
        first: dict[tuple[object, ...], tuple[int, Signal]] = {}
        for run, version, signal in self._raised:
            if self.status.still_stands(run, signal):
                first.setdefault(
                    (version, signal.monitor, signal.topic, signal.group, signal.headline), (version, signal)
                )
        return list(first.values())

    @property
    def findings(self) -> list[Finding]:
        """Those about its batches or opened in it, and earlier ones that were open while its batches came."""
        runs, days = (
            {run.id for run, *_ in self._raised},
            {run.id: look.day for run, look in self.status.looks},
        )
        first_recorded = min(run.created for run, _ in self.batches)

        def belongs(finding: Finding) -> bool:
            # A person's own finding has no date but that of its opening, which is after the months it is about.
            arose = days.get(finding.run, min(finding.opened.date(), self.end))
            return finding.run in runs or (
                arose <= self.end and (finding.closed or self.issued) > first_recorded
            )

        return list(filter(belongs, self.status.findings))

    @property
    def incidents(self) -> list[Incident]:
        return sorted(
            (each for each in self.status.incidents if self.start <= each.day <= self.end),
            key=lambda each: each.day,
        )
