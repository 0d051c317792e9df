"""How many labels a question needs, found by playing the audit through on labels that are made up."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ...errors import InputError
from ...render.blocks import Block, Table, Text
from ...verdicts import Level
from ...wording import count, listing
from .figures import estimates_of, judged_groups, verdicts_on
from .frame import Frame
from .result import ROUND_ALPHAS

GOALS = {
    "harm": "Show a fall in sensitivity, if there is one",
    "claims": "Support the claims, if the device works",
    "precision": "Measure sensitivity precisely",
}
USUAL_POINTS = {"harm": 20, "precision": 10}
# A device that works is taken to be at least this far above its claim.
_ROOM = 0.05
_SIZES = (50, 100, 200, 300, 500, 1000)
_TRIALS, _ENOUGH, _MOST_PLAYED = 25, 0.75, 6000


@dataclass(frozen=True)
class Outlook:
    size: int
    reach: Mapping[str, float]
    """By metric, half the usual width of its interval."""
    supports: float | None
    """The chance of green, if the device works as it did. None if there is nothing to judge it by."""
    shows_harm: float | None


@dataclass(frozen=True)
class Proposal:
    size: int
    reason: str
    outlooks: list[Outlook]
    fall: float
    where: str

    def blocks(self) -> list[Block]:
        def chance(value: float | None) -> str:
            return "No claim or reference" if value is None else f"About {round(value * 10) * 10}%"

        header = [
            "Cases to grade",
            f"Sensitivity{self.where}",
            f"Specificity{self.where}",
            "Chance of green, if the device works",
            f"Chance of an alarm, if sensitivity is {100 * self.fall:g} points short",
        ]
        rows = [
            [
                f"{each.size:,}",
                *(f"± {100 * reach:.{int(reach < 0.095)}f} points" for reach in each.reach.values()),
                chance(each.supports),
                chance(each.shows_harm),
            ]
            for each in self.outlooks
        ]
        caveat = "These are rough forecasts. A device that works is as in the reference, or 5 points above its claim."
        return [Text(self.reason), Table(header, rows), Text(caveat, quiet=True)]


def usual_goal(frame: Frame, claimed: Mapping[str, float]) -> str:
    can_judge = bool(claimed) or not frame.reference.empty
    return "harm" if frame.focus and can_judge else "claims" if claimed else "precision"


def propose(
    frame: Frame, claimed: Mapping[str, float], goal: str = "", points: float | None = None
) -> Proposal:
    """`points` is the fall to show, or the precision to reach."""
    if (goal := goal or usual_goal(frame, claimed)) not in GOALS:
        raise InputError(f"An audit's goal is {listing(GOALS, last='or')}, not '{goal}'.")
    fall, precision = (((name == goal and points) or usual) / 100 for name, usual in USUAL_POINTS.items())
    sizes = [size for size in _SIZES if size < len(frame.table)]
    sizes += [len(frame.table)] if len(sizes) < len(_SIZES) else []
    played = replace(frame, table=frame.table.sample(min(len(frame.table), _MOST_PLAYED), random_state=0))
    outlooks = list(accumulate((_outlook(played, claimed, size, fall) for size in sizes), _no_worse))
    met, aim = {
        "harm": (
            [each for each in outlooks if (each.shows_harm or 0) >= _ENOUGH],
            f"show it if sensitivity is {100 * fall:g} points short",
        ),
        "claims": (
            [each for each in outlooks if (each.supports or 0) >= _ENOUGH],
            "support the claims if the device works",
        ),
        "precision": (
            [each for each in outlooks if each.reach["sensitivity"] <= precision],
            f"measure sensitivity to within {100 * precision:g} points",
        ),
    }[goal]
    size = met[0].size if met else min(300, len(frame.table))
    reason = (
        f"About {count(size, 'case')} should {aim}."
        if met
        else f"Even {count(sizes[-1], 'case')} are unlikely to {aim}. Start with {size:,}; more rounds can follow."
    )
    return Proposal(size, reason, outlooks, fall, f", {frame.focus}" if frame.focus else "")


def _no_worse(fewer: Outlook, more: Outlook) -> Outlook:
    """More cases never lower a chance. Only the few trials could make it seem so."""
    chances = {
        name: max(getattr(fewer, name), own)
        for name in ("supports", "shows_harm")
        if (own := getattr(more, name)) is not None
    }
    return replace(more, **chances)


def _outlook(frame: Frame, claimed: Mapping[str, float], size: int, fall: float) -> Outlook:
    rng, reference = np.random.default_rng(size), frame.reference_part
    working, failing = _scenarios(frame, claimed, fall)
    reaches, supported, shown = [], [], []
    for trial in range(_TRIALS):
        rows = frame.draw(size, trial)
        well, badly = (
            judged_groups(frame, frame.graded(rows, rng.random(size) < risk[rows]))
            for risk in (working, failing)
        )
        found = estimates_of([*well.values()][-1], of_these=False)
        reaches.append([(found[name].high - found[name].low) / 2 for name in ("sensitivity", "specificity")])
        if verdicts := verdicts_on(well, claimed, reference, ROUND_ALPHAS[0]):
            supported.append(all(each.level is Level.NONE for each in verdicts))
            verdicts = verdicts_on(badly, claimed, reference, ROUND_ALPHAS[0])
            shown.append(any(each.level is Level.ALARM and each.metric != "specificity" for each in verdicts))
    reach = dict(
        zip(("sensitivity", "specificity"), np.median(np.nan_to_num(reaches, nan=0.5), axis=0), strict=True)
    )
    return Outlook(size, reach, *(float(np.mean(each)) if each else None for each in (supported, shown)))


def _scenarios(frame: Frame, claimed: Mapping[str, float], fall: float) -> tuple[np.ndarray, np.ndarray]:
    """Each case's risk if the device works, and if its sensitivity in the focus falls short."""
    risk, flagged, focus = (frame.table[name].to_numpy() for name in ("risk", "flagged", "focus"))
    reference = frame.reference_part
    usual = reference.metrics["sensitivity"]().estimate if reference else np.nan
    claim = claimed.get("sensitivity", np.nan)
    if np.isnan(usual) and np.isnan(claim):
        usual = risk[flagged].sum() / risk.sum()
    working = min(np.fmax(usual, claim + _ROOM), 0.99)
    for part in (focus, ~focus):
        risk = _with_sensitivity(risk, flagged, part, working)
    short = max(claimed.get("sensitivity", usual) - fall, 0.05)
    return risk, _with_sensitivity(risk, flagged, focus if frame.focus else ~focus, short)


def _with_sensitivity(
    risk: np.ndarray, flagged: np.ndarray, part: np.ndarray, sensitivity: float
) -> np.ndarray:
    """Further misses fall on any cleared case of this part, whatever its score."""
    cleared = part & ~flagged
    wanted, missed = risk[part & flagged].sum() * (1 / sensitivity - 1), max(risk[cleared].sum(), 1e-9)
    return np.where(
        cleared, risk * min(wanted / missed, 1) + max(wanted - missed, 0) / max(cleared.sum(), 1), risk
    )
