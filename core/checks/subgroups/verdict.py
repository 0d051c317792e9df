"""The verdict of a subgroup analysis, in words."""

from dataclasses import replace

from ...render.blocks import Banner
from ...verdicts import Level, gravity
from ...wording import capitalised, count, listing, spoken
from .result import METRIC_TITLES, Estimate, Performance, SubgroupResult

COMPARED_WITH = {"claim": "the claim", "rest": "the rest of its set", "reference": "the reference"}


def banner(result: SubgroupResult) -> Banner:
    if result.by_condition:
        return _over_conditions(result)
    return alarm_banner(result) or _too_little_evidence(result) or _nothing_found(result)


def _over_conditions(result: SubgroupResult) -> Banner:
    banners = {spoken(name): banner(part) for name, part in result.by_condition.items()}
    level = min((each.level or Level.UNKNOWN for each in banners.values()), key=gravity)
    if result.gaps and level is not Level.ALARM:
        return Banner(Level.UNKNOWN, "Not everything could be tested", " ".join(result.gaps))
    names = [name for name, each in banners.items() if each.level is level]
    if len(banners) == 1:
        return replace(banners[names[0]], headline=f"{capitalised(names[0])}. {banners[names[0]].headline}")
    share = f"{len(names)} of {count(len(banners), 'condition')}"
    headline = {
        Level.ALARM: f"The model falls short on {share}",
        Level.UNKNOWN: f"Too little evidence on {share}",
    }.get(level, f"No shortfall on any of {count(len(banners), 'condition')}")
    return Banner(
        level, headline, f"{capitalised(listing(names, most=20))}. The table gives each condition's verdict."
    )


def alarm_banner(result: SubgroupResult) -> Banner | None:
    shortfalls = at_level(Level.ALARM, result)
    groups = named_groups(shortfalls, result)
    # Where a whole set falls short, naming some of its groups would point the wrong way.
    if whole := [(role, e) for role, e in shortfalls if not e.attribute]:
        role = next(each.role for each in reversed(result.sets) if each.role in dict(whole))
        own = [item for item in whole if item[0] == role]
        measures = listing(METRIC_TITLES[e.metric] for _, e in own)
        text = f"{measures}: worse than {_against(own)}, by more than chance explains."
        also = f" The model also falls short in {count(len(groups), 'group')}." if groups else ""
        return Banner(Level.ALARM, f"The {role} set as a whole falls short", text + also)
    for each in reversed(result.sets):
        if each.beats_guessing is Level.ALARM:
            text = f"{_overall(each)} Check the model, its operating point, and how the labels were read."
            return Banner(
                Level.ALARM, f"On the {each.role} set, the model's answers are no better than guessing", text
            )
    if not groups:
        return None
    text = (
        f"For {listing(groups, most=4)}, the model does worse than {_against(shortfalls)}, by more than chance "
        "explains."
    )
    return Banner(
        Level.ALARM, f"{count(len(groups), 'group')} {'falls' if len(groups) == 1 else 'fall'} short", text
    )


def _too_little_evidence(result: SubgroupResult) -> Banner | None:
    every = [estimate for each in result.sets for estimate in each.estimates]
    if all(estimate.estimate is None for estimate in every) and not result.gaps:
        return Banner(
            Level.UNKNOWN, "Too few patients to tell", "No value is estimable. Add labelled patients."
        )
    if result.margin is None:
        text = "This run did not test whether there were enough labelled patients to show one. Run it again."
        return Banner(Level.UNKNOWN, "No shortfall detected", text)
    unsettled = at_level(Level.UNKNOWN, result)
    if result.gaps:
        groups = listing(named_groups(unsettled, result), most=4)
        open_ = [f"A shortfall cannot be ruled out for {groups}."] if groups else []
        return Banner(Level.UNKNOWN, "Not everything could be tested", " ".join([*result.gaps, *open_]))
    if unsettled:
        sets = dict.fromkeys(f"the {role} set as a whole" for role, e in unsettled if not e.attribute)
        text = (
            f"{_overall(result.sets[-1])} A shortfall was not found, but cannot be ruled out for "
            f"{listing([*sets, *named_groups(unsettled, result)], most=4)}. "
            "More labelled patients there would settle it."
        )
        return Banner(Level.UNKNOWN, "Too few labelled patients to rule out a shortfall", text)
    for each in result.sets:
        if each.beats_guessing is Level.UNKNOWN:
            text = f"{_overall(each)} Label more patients of each class."
            return Banner(
                Level.UNKNOWN,
                f"The {each.role} set does not show that the model clearly beats guessing",
                text,
            )
    if not any(estimate.level for estimate in every):
        text = (
            f"{_overall(result.sets[0])} For a verdict, choose subgroups or a second set, or enter a claim."
        )
        return Banner(Level.UNKNOWN, "Measured, but compared with nothing", text)
    return None


def _nothing_found(result: SubgroupResult) -> Banner:
    supported, points = at_level(Level.NONE, result), f"{100 * (result.margin or 0):g} points"
    attributes = listing(dict.fromkeys(e.attribute for _, e in supported if e.attribute), most=12)
    shown = [
        (bool(result.claimed), "The evidence supports each claim."),
        (len(result.sets) > 1, f"The deployment set is not {points} worse than the reference."),
        (
            bool(named_groups(supported, result)),
            f"By {attributes}, no group is {points} worse than the rest of its set.",
        ),
        (not result.claimed, "No claim was entered, so whether these values are good enough was not tested."),
    ]
    text = " ".join([_overall(result.sets[-1]), *(sentence for holds, sentence in shown if holds)])
    return Banner(Level.NONE, "No shortfall", text)


def at_level(level: Level, result: SubgroupResult) -> list[tuple[str, Estimate]]:
    """The estimates at this level, the gravest first. A result of format 2 has no levels, only shortfalls."""
    found = [
        (each.role, e)
        for each in result.sets
        for e in each.estimates
        if (Level.ALARM if e.below_overall or e.below_claim else e.level) is level
    ]
    return sorted(
        found,
        key=lambda item: (
            bool(item[1].attribute) and level is Level.UNKNOWN,
            not item[1].below_claim,
            item[1].metric not in ("sensitivity", "specificity"),
            item[1].high or 0,
        ),
    )


def named_groups(found: list[tuple[str, Estimate]], result: SubgroupResult) -> list[str]:
    """Each with its set, where there are two."""
    return list(
        dict.fromkeys(
            f"{e.attribute} '{e.group}'" + (f" in the {role} set" if len(result.sets) > 1 else "")
            for role, e in found
            if e.attribute
        )
    )


def _against(found: list[tuple[str, Estimate]]) -> str:
    return " or ".join(dict.fromkeys(COMPARED_WITH[compared_with(e)] for _, e in found))


def compared_with(estimate: Estimate) -> str:
    return estimate.compared_with or ("claim" if estimate.below_claim else "reference")


def _overall(each: Performance) -> str:
    values = {e.metric: value_text(e) for e in each.estimates if not e.attribute}
    shown = ("sensitivity", "specificity") if "sensitivity" in values else ("accuracy",)
    return f"On the {each.role} set, {listing(f'{name} is {values[name]}' for name in shown)}."


def number_format(metric: str) -> str:
    return {"auc": ".2f", "brier": ".2f", "calibration": "+z.2f"}.get(metric, ".0%")


def value_text(estimate: Estimate) -> str:
    if estimate.estimate is None:
        return "not estimable"
    form = number_format(estimate.metric)
    return f"{estimate.estimate:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"
