"""The device's answers, from the items of its reports and the user's word on what they mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from ...cases.columns import is_score
from ...cases.label_words import says_failure, says_negative, says_positive
from ...cases.limits import MOST_CONDITIONS
from ...cases.merging import Combine, merged
from ...cases.report_items import CONDITION, DECISION, FOUND, SCORE, VERSION, ReportItem
from ...cases.values import read_scores
from ...errors import InputError
from ...wording import class_key, group_key
from .header import CODE, NUMBER, Header, Item
from .header import VERSION as VERSION_NUMBER

_NOTHING_FOUND = "No finding"
_VALUES_SHOWN = 4
_A_SCORE = re.compile(r"score|probab|certainty|likelihood|confidence")

type Reports = Sequence[tuple[str, Header]]
"""Each with its case."""


def _items(header: Header) -> list[Item]:
    return header.report.items if header.report else []


def _meaning_of(item: Item, meanings: Mapping[str, str]) -> str:
    return meanings.get(group_key(item.name)) or meanings.get(group_key(item.code), "")


def _by_key(meanings: Mapping[str, str]) -> dict[str, str]:
    return {group_key(name): meaning for name, meaning in meanings.items()}


def listed_items(reports: Reports, meanings: Mapping[str, str]) -> list[ReportItem]:
    """The commonest first."""
    first, holders, values = dict[str, Item](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for _, header in reports:
        holders.update({item.name for item in _items(header)})
        for item in _items(header):
            first.setdefault(item.name, item)
            values[item.name][item.value] += 1
    chosen = _by_key(meanings)
    return [
        ReportItem(
            name,
            item.code,
            item.kind,
            holders[name],
            [value for value, _ in values[name].most_common(_VALUES_SHOWN) if value],
            _meaning_of(item, chosen),
            _likely_meaning(item, values[name], holders[name], len(reports)),
        )
        for name, item in sorted(first.items(), key=lambda each: (-holders[each[0]], each[0]))
    ]


def _likely_meaning(item: Item, values: Counter[str], holders: int, reports: int) -> str:
    if item.kind == VERSION_NUMBER:
        return VERSION
    if item.kind == NUMBER:
        return SCORE if _A_SCORE.search(item.name.lower()) else ""
    if item.kind == CODE and any(says_negative(key) or says_positive(key) for key in map(class_key, values)):
        return DECISION
    # It stands several times in each report, and so names what the others are about.
    return CONDITION if values.total() >= 2 * holders > reports else ""


def answers_of(reports: Reports, meanings: Mapping[str, str], combine: Combine) -> pd.DataFrame:
    """By case: its scores, its decisions and the version, under the names that a table would give them."""
    chosen = _by_key(meanings)
    counts = Counter(chosen.values())
    rows = pd.DataFrame(
        [
            (case, header.links.instance, " ".join(header.links.images), header.report.written, *said)
            for case, header in _in_force(reports, chosen)
            if header.report
            for said in _said(header.report.items, chosen, counts)
        ],
        columns=["case", "report", "images", "written", "part", "condition", "value"],
        dtype="str",
    ).sort_values("written", kind="stable")
    # A device that ran again on the same images has withdrawn its earlier answer.
    latest = rows.groupby(["case", "images", "part", "condition"])["written"].transform("max")
    rows = rows[(rows["images"] == "") | (rows["written"] == latest)]
    versions, rows = rows[rows["part"] == VERSION], rows[rows["part"] != VERSION]
    found = _outputs(rows, combine)
    if counts[VERSION]:
        found = found.join(versions.groupby("case")["value"].last().rename(VERSION), how="outer")
    return found


def _in_force(reports: Reports, chosen: Mapping[str, str]) -> Reports:
    """The device's own, as opposed to a dose report or a radiologist's, without those that a later one replaces."""
    answering = set(chosen.values()) - {VERSION} or {VERSION}
    origins = {
        header.links.origin
        for _, header in reports
        if any(_meaning_of(item, chosen) in answering for item in _items(header))
    }
    replaced = {instance for _, header in reports if header.report for instance in header.report.replaces}
    return [
        (case, header)
        for case, header in reports
        if case and header.links.origin in origins and header.links.instance not in replaced
    ]


def _said(
    items: list[Item], chosen: Mapping[str, str], counts: Counter[str]
) -> Iterator[tuple[str, str, str]]:
    """Each answer of one report: its part, its condition and its value."""
    own = defaultdict(list)
    for item in items:
        own[_meaning_of(item, chosen)].append(item)
    for item in own[VERSION]:
        yield VERSION, "", item.value
    if counts[FOUND]:
        yield "result", "", "|".join(sorted({item.value for item in own[FOUND]})) or _NOTHING_FOUND
    for meaning, part in ((SCORE, "score"), (DECISION, "result")):
        for item in own[meaning]:
            if counts[meaning] > 1:  # Each item then names its own condition.
                yield part, _condition_in(item.name), item.value
            elif not counts[CONDITION]:
                yield part, "", item.value
            elif condition := _nearest(item, own[CONDITION]):
                yield part, class_key(condition.value), item.value


def _condition_in(name: str) -> str:
    words = r"score|probability|likelihood|confidence|certainty|result|decision|assessment|of|for"
    return "_".join(
        word for word in class_key(name).split("_") if not re.fullmatch(words, word)
    ) or class_key(name)


def _nearest(item: Item, conditions: list[Item]) -> Item | None:
    """The one that it lies under, or else one that shares a group with it, by preference the last before it."""

    def closeness(condition: Item) -> tuple[int, bool, int]:
        if item.place[: len(condition.place)] == condition.place:
            return len(condition.place), True, 0
        depth = len(condition.place) - 1
        steps = item.place[depth] - condition.place[depth]
        return depth, steps > 0, -abs(steps)

    def reaches(condition: Item) -> bool:
        scope = condition.place if condition.kind != CODE else condition.place[:-1]
        return item.place[: len(scope)] == scope and len(item.place) >= len(condition.place)

    return max(filter(reaches, conditions), key=closeness, default=None)


def _outputs(rows: pd.DataFrame, combine: Combine) -> pd.DataFrame:
    conditions = sorted(set(rows["condition"]) - {""})
    if len(conditions) > MOST_CONDITIONS:
        raise InputError(
            f"The reports name {len(conditions):,} conditions, past the limit of {MOST_CONDITIONS}. Check which "
            "item is the condition."
        )
    if rows.empty:  # A device that answered no case must not look like a set that has no device.
        return pd.DataFrame({"result": pd.Series(dtype="str")})
    if len(conditions) > 1 and "score" not in set(rows["part"]):
        rows = rows.assign(value=list(map(_as_finding, rows["condition"], rows["value"])), condition="")
    several = rows["condition"].where(rows["condition"] != "") if len(conditions) > 1 else None
    names = rows["part"] if several is None else (rows["part"] + "_" + several).fillna(rows["part"])
    wide = pd.DataFrame({name: rows["value"].where(names == name) for name in sorted(set(names))})
    wide = wide.assign(**{name: read_scores(wide[name].fillna("")) for name in filter(is_score, wide)})
    found = merged(wide.mask(wide == ""), rows["case"].to_numpy(), combine)
    return found.table.set_axis(rows["case"].to_numpy()[found.first_rows])


def _as_finding(condition: str, decision: str) -> str:
    """Decisions without scores become a list of what was found, as a table would give them."""
    key = class_key(decision)
    return _NOTHING_FOUND if says_negative(key) else "" if not key or says_failure(key) else condition
