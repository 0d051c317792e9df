"""What a plan fixes before data arrives. Plain values only, as they are stored as JSON."""

from dataclasses import KW_ONLY, dataclass, field

from ..cases.judging.task import Task
from ..cases.preprocessing import Preprocessing
from ..checks.shift.settings import Settings, look_settings
from ..checks.subgroups.result import check_claims
from ..errors import InputError

MOST_BASELINE_BATCHES = 24


@dataclass(frozen=True)
class Device:
    manufacturer: str = ""
    name: str = ""
    model_version: str = ""
    identifier: str = ""
    purpose: str = ""


@dataclass(frozen=True)
class Terms(Preprocessing):
    device: Device
    reference: str
    """A set's ID. Empty if the first batches are all the baseline there is."""
    _: KW_ONLY
    method: str = "auto"
    effort: str | None = "quick"
    """As for `Settings`. Saving a plan settles it."""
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
    site: str = "site"
    """The column whose groups are each watched on their own."""
    tolerance: float = 1.25
    """The factor by which the odds of a result may move without an alarm."""
    other_versions: list[str] = field(default_factory=list)
    """Versions of the device that may run beside `device.model_version`."""
    baseline_batches: int = 0
    """How many of the first batches take the reference's place as what is normal."""
    incident_rate: float | None = None
    """Expected, per 1,000 cases."""

    @property
    def test(self) -> Settings:
        """With the whole budget as alpha."""
        return Settings(
            self.method,
            self.alpha,
            self.seed,
            attributes=self.attributes,
            effort=self.effort,
            **vars(self.preprocessing),
        )

    def check(self) -> None:
        look_settings(self.test, self.horizon)
        check_claims(self.claimed)
        rules = {
            "The days between batches must be 1 or more": self.days_between_batches >= 1,
            f"The tolerance is a factor on the odds from 1 to 10, such as 1.25, not {self.tolerance:g}": (
                1 <= self.tolerance <= 10
            ),
            f"The baseline may take up to {MOST_BASELINE_BATCHES} batches, not {self.baseline_batches}": (
                0 <= self.baseline_batches <= MOST_BASELINE_BATCHES
            ),
            "The expected number of incidents per 1,000 cases must be above 0, and at most 1,000": (
                self.incident_rate is None or 0 < self.incident_rate <= 1000
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule + ".")
