"""A plan and its terms. Plain values only, as they are stored as JSON."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime

from ..cases.judging.task import Task
from ..cases.preprocessing import Preprocessing
from ..checks.shift.settings import Settings
from ..store.actor import Right
from ..store.trail import Event


@dataclass(frozen=True)
class Device:
    manufacturer: str
    name: str
    model_version: str
    identifier: str
    purpose: str


@dataclass(frozen=True)
class Terms(Preprocessing):
    """What is fixed before data arrives."""

    device: Device
    reference: str
    """A set's ID."""
    _: KW_ONLY
    method: str = "auto"
    alpha: float = 0.05
    horizon: int = 12
    days_between_batches: int = 31
    seed: int = 0
    model: str = ""
    """A model's ID; empty for the scores in the tables."""
    task: Task = field(default_factory=Task)
    claimed: dict[str, float] = field(default_factory=dict)
    subgroups: list[str] = field(default_factory=list)
    attributes: tuple[str, ...] | None = None
    """As for `Settings`."""

    @property
    def test(self) -> Settings:
        """With the whole budget as alpha."""
        return Settings(
            self.method, self.alpha, self.seed, attributes=self.attributes, **vars(self.preprocessing)
        )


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


class PlanSaved(Event[Plan]):
    kind, right = "plan", Right.MANAGE_PLANS
