"""Causes in words that a reviewer can repeat."""

from ....wording import capitalised, listing, spoken
from ..result import Mix

_SEXES = {"F": "Women", "M": "Men"}


def about_property(words: str, name: str, beyond: tuple[float, float], medians: tuple[float, float]) -> str:
    """`beyond` is each set's share past the reference's 5th or 95th percentile."""
    if beyond[1] >= 2 * beyond[0] + 0.03:
        how_many = "All" if beyond[1] == 1 else "Most" if beyond[1] > 0.5 else "Some"
        return (
            f"{how_many} images {words}: {beyond[1]:.0%} are outside the usual range, "
            f"against {beyond[0]:.0%} in the reference."
        )
    return f"The images {words}: typical {name} went from {medians[0]:.3g} to {medians[1]:.3g}."


def mix_title(mix: Mix) -> str:
    if mix.group is None:
        return f"Average {spoken(mix.column)} over {mix.counts}"
    return _sex(mix) or f"{capitalised(mix.counts)} with {spoken(mix.column)} '{mix.group}'"


def _sex(mix: Mix) -> str | None:
    return _SEXES.get(mix.group or "") if (mix.column, mix.counts) == ("sex", "patients") else None


def mix_value(mix: Mix, value: float | None) -> str:
    return f"{value:.3g}" if mix.group is None else f"{value:.0%}"


def about_mix(mix: Mix, others: list[str]) -> str:
    now = f"{'an estimated ' if mix.basis == 'estimated' else ''}{mix_value(mix, mix.deployment)} now"
    along = f" {capitalised(listing(map(spoken, others)))} changed with it." if others else ""
    interval = f"95% interval {mix_value(mix, mix.low)} to {mix_value(mix, mix.high)}"
    before = mix_value(mix, mix.reference) + (" of patients" if _sex(mix) else "")
    return f"{mix_title(mix)}: {before} in the reference, {now} ({interval}).{along}"


def about_group(new: bool, shares: tuple[float, float]) -> str:
    change = f"{shares[1]:.0%} of the deployment images, against {shares[0]:.0%} of the reference's"
    if new:
        return f"A new kind of image has appeared, as from another camera or site: {change}."
    return f"A group of look-alike images has grown: {change}."


def about_concentration(column: str, group: str, shares: tuple[float, float], unit: str) -> str:
    return (
        f"This is concentrated in {unit}s with {spoken(column)} '{group}': {shares[0]:.0%} of those, against "
        f"{shares[1]:.0%} of the other deployment {unit}s."
    )
