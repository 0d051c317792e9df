"""The device's answers, from the items of its reports and the user's word on what they mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from ...cases.columns import is_score
from ...cases.label_words import says_failure, says_negative
from ...cases.limits import MOST_CONDITIONS
from ...cases.merging import Combine, merged
from ...cases.report_items import CONDITION, DECISION, DEVICE, FOUND, SCORE, VERSION, with_its_author
from ...cases.values import read_scores
from ...errors import InputError
from ...wording import class_key, group_key
from .header import CODE, Header, Item
from .items import Reports, author_of, by_key, items_of, listed_items, meaning_of

_NOTHING_FOUND = "No finding"
_OF_ONE_RUN = pd.Timedelta(minutes=1)
_A_SIDE = re.compile(r"lateral|\b(side|site|view|eye|breast)\b")
_A_STATUS = re.compile(r"summary|status|outcome")
_A_PRESENCE = re.compile(r"context|presence|status|assertion")


def answers_of(reports: Reports, meanings: Mapping[str, str], combine: Combine) -> pd.DataFrame:
    """By case: its scores, its decisions and the version, under the names that a table would give them."""
    chosen = by_key(meanings)
    counts = Counter(chosen.values())
    rows = pd.DataFrame(
        [
            (case, _subject(header), header.report.written.partition(".")[0].ljust(14, "0"), *said)
            for case, header in devices_reports(reports, meanings)
            if header.report
            for said in _said(header.report.items, chosen, counts)
        ],
        columns=["case", "subject", "written", "part", "condition", "value"],
        dtype="str",
    ).sort_values("written", kind="stable")
    # A device that ran again on the same images has withdrawn its earlier answer.
    written = pd.to_datetime(rows["written"], format="%Y%m%d%H%M%S", errors="coerce")
    latest = written.groupby([rows[name] for name in ("case", "subject", "part", "condition")]).transform(
        "max"
    )
    rows = rows[(rows["subject"] == "") | ~(latest - written > _OF_ONE_RUN)]
    versions, rows = rows[rows["part"] == VERSION], rows[rows["part"] != VERSION]
    found = _outputs(rows, combine)
    if counts[VERSION]:
        found = found.join(versions.groupby("case")["value"].last().rename(VERSION), how="outer")
    return found


def _subject(header: Header) -> str:
    """Its images, and the side that it speaks of. Empty if it names no image."""
    sides = [
        item.value for item in items_of(header) if item.kind == CODE and _A_SIDE.search(item.name.lower())
    ]
    return (
        str([header.links.images, header.columns.get("laterality"), sorted(set(sides))])
        if header.links.images
        else ""
    )


def devices_reports(reports: Reports, meanings: Mapping[str, str]) -> Reports:
    """Not a radiologist's or another product's, which may use the same items, nor one that a later one replaces."""
    if DEVICE not in meanings.values():
        meanings = with_its_author(listed_items(reports, {}), meanings)
    chosen = by_key(meanings)
    own = [
        (case, header)
        for case, header in reports
        if case and chosen.get(group_key(author_of(header))) == DEVICE
    ]
    replaced = {instance for _, header in own if header.report for instance in header.report.replaces}
    return [(case, header) for case, header in own if header.links.instance not in replaced]


def _findings(items: list[Item], named: list[Item]) -> str:
    """Empty if the report says that the analysis failed. A finding that it calls absent is none."""
    codes = [(item, item.name.lower(), class_key(item.value)) for item in items if item.kind == CODE]
    if any(
        _A_STATUS.search(name) and (says_failure(key) or key == "not_attempted") for _, name, key in codes
    ):
        return ""
    absent = [
        _nearest(item, named) for item, name, key in codes if _A_PRESENCE.search(name) and says_negative(key)
    ]
    found = {item.value for item in named if item not in absent and not says_negative(class_key(item.value))}
    return "|".join(sorted(found)) or _NOTHING_FOUND


def _said(
    items: list[Item], chosen: Mapping[str, str], counts: Counter[str]
) -> Iterator[tuple[str, str, str]]:
    """Each answer of one report: its part, its condition and its value."""
    own = defaultdict(list)
    for item in items:
        own[meaning_of(item, chosen)].append(item)
    for item in own[VERSION]:
        yield VERSION, "", item.value
    if counts[FOUND]:
        yield "result", "", _findings(items, own[FOUND])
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
