"""The settings of a shift test. Plain values only, as they are stored as JSON."""

from dataclasses import KW_ONLY, dataclass, field, replace

from ...cases.judging.task import Task
from ...cases.preprocessing import Preprocessing
from ...errors import InputError
from ...networks.model_settings import NETWORKS
from ...stats.limits import MOST_PERMUTATIONS, SMALLEST_ALPHA
from ...wording import listing
from .catalogue import EFFORTS, METHODS


@dataclass(frozen=True)
class Settings(Preprocessing):
    method: str = "auto"
    alpha: float = 0.05
    seed: int = 0
    permutations: int | None = None
    """By default 999, or more where alpha needs it."""
    _: KW_ONLY
    network: str | None = None
    """Train C2ST or MMDD end to end with this network, in place of a head on cached features."""
    resolution: int | None = None
    epochs: int = 25
    attributes: tuple[str, ...] | None = None
    """The columns that count in the default test. By default those about patients and acquisition."""
    training_share: float = 0.5
    """Of the patients, for the tests that train."""
    effort: str | None = "quick"
    """One of EFFORTS, or None to leave it to `with_effort`."""

    def __post_init__(self) -> None:
        fewest = round(1 / self.alpha) - 1 if SMALLEST_ALPHA <= self.alpha < 1 else 0
        trainers = [name for name, method in METHODS.items() if method.trains]
        rules = {
            f"The method must be one of {listing(METHODS)}, not '{self.method}'": (self.method in METHODS),
            f"The effort must be {listing(EFFORTS, last='or')}, not '{self.effort}'": self.effort
            in (None, *EFFORTS),
            "Only the automatic test can be thorough; choose it, or the quick effort": (
                self.effort != "thorough" or self.method == "auto"
            ),
            f"The false-alarm rate alpha must be from {SMALLEST_ALPHA} to below 1, not {self.alpha}": (
                SMALLEST_ALPHA <= self.alpha < 1
            ),
            f"The seed must be from 0 to {2**32 - 1}, not {self.seed}": 0 <= self.seed < 2**32,
            f"Permutations must be from {fewest} to {MOST_PERMUTATIONS} at this alpha, not {self.permutations}": (
                self.permutations is None or max(fewest, 1) <= self.permutations <= MOST_PERMUTATIONS
            ),
            f"The network must be one of {listing(NETWORKS)}, not '{self.network}'": (
                self.network is None or self.network in NETWORKS
            ),
            f"Only {listing(trainers)} train a network; choose one of them, or name no network": (
                self.network is None or self.method in trainers
            ),
            f"The resolution must be from 32 to 1024 and needs a network, but is {self.resolution}": (
                self.resolution is None or (32 <= self.resolution <= 1024 and self.network is not None)
            ),
            f"The training share must be between 0 and 1, not {self.training_share}": (
                0 < self.training_share < 1
            ),
            f"Epochs must be from 1 to 1000, not {self.epochs}": 1 <= self.epochs <= 1000,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule + ".")

    @property
    def pixels(self) -> int | None:
        """The size of a trained network's input: the one chosen, or else the paper's."""
        return self.resolution or METHODS[self.method].resolution


def look_settings(settings: Settings, horizon: int) -> Settings:
    """With one look's share of the budget as alpha."""
    if not 1 <= horizon <= settings.alpha / SMALLEST_ALPHA:
        raise InputError(
            f"At a budget of {settings.alpha:g}, the horizon must be from 1 to {settings.alpha / SMALLEST_ALPHA:.0f} "
            f"batches, not {horizon}. Shorten it, or raise the budget."
        )
    return replace(settings, alpha=settings.alpha / horizon)


@dataclass(frozen=True)
class ShiftOptions:
    settings: Settings
    task: Task = field(default_factory=Task)
    """For the accuracy to expect after a shift."""
