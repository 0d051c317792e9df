"""What a set's reports hold and who wrote them, for a person to choose from."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ...cases.label_words import says_negative, says_positive
from ...cases.report_items import AUTHOR, CONDITION, DECISION, FOUND, SCORE, VERSION, ReportItem
from ...wording import class_key, group_key
from .header import CODE, NUMBER, Header, Item
from .header import VERSION as VERSION_NUMBER

_VALUES_SHOWN = 4
_A_SCORE = re.compile(r"score|probab|certainty|likelihood|confidence")
_IN_NEARLY_ALL = 0.8

type Reports = Sequence[tuple[str, Header]]
"""Each with its case."""


def items_of(header: Header) -> list[Item]:
    return header.report.items if header.report else []


def author_of(header: Header) -> str:
    """The program, without a version's number in its name."""
    name = " ".join(header.columns.get(column, "") for column in ("manufacturer", "model"))
    words = [
        word for word in name.replace("=", " ").split() if not re.fullmatch(r"(?i)v?\d+(\.\w+)+|v\d+", word)
    ]
    return f"Written by {' '.join(words) or 'an unnamed program'}"


def by_key(meanings: Mapping[str, str]) -> dict[str, str]:
    return {group_key(name): meaning for name, meaning in meanings.items()}


def meaning_of(item: Item, chosen: Mapping[str, str]) -> str:
    """`chosen` is from `by_key`."""
    return chosen.get(group_key(item.name)) or chosen.get(group_key(item.code), "")


def listed_items(reports: Reports, meanings: Mapping[str, str]) -> list[ReportItem]:
    """The commonest first, and then the authors."""
    first, chosen, written = dict[str, Item](), by_key(meanings), Counter[str]()
    holders, values = (defaultdict[str, Counter[str]](Counter) for _ in range(2))
    for _, header in reports:
        written[author := author_of(header)] += 1
        for name in {item.name for item in items_of(header)}:
            holders[name][author] += 1
        for item in items_of(header):
            first.setdefault(item.name, item)
            values[item.name][item.value] += 1
    items = [
        ReportItem(
            name,
            item.code,
            item.kind,
            holders[name].total(),
            [value for value, _ in values[name].most_common(_VALUES_SHOWN) if value],
            meaning_of(item, chosen),
            _likely_meaning(
                item, values[name], holders[name].total(), sum(written[each] for each in holders[name])
            ),
            sorted(holders[name]),
        )
        for name, item in sorted(first.items(), key=lambda each: (-holders[each[0]].total(), each[0]))
    ]
    authors = [
        ReportItem(name, "", AUTHOR, number, [], chosen.get(group_key(name), ""), "", [name])
        for name, number in sorted(written.items())
    ]
    return [*items, *authors] if items else []


def _likely_meaning(item: Item, values: Counter[str], holders: int, reports: int) -> str:
    """`reports` are all those of the authors who use it."""
    if item.kind == VERSION_NUMBER:
        return VERSION
    if item.kind == NUMBER:
        return SCORE if _A_SCORE.search(item.name.lower()) else ""
    if item.kind == CODE and any(says_negative(key) or says_positive(key) for key in map(class_key, values)):
        return DECISION
    if holders < _IN_NEARLY_ALL * reports:
        return FOUND if item.kind == CODE and "finding" in item.name.lower() else ""
    # It stands several times in each report, and so names what the others are about.
    return CONDITION if values.total() >= 2 * holders else ""
