"""The items of a set's structured reports, and what the user says that they mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..wording import group_key, listing

CONDITION, SCORE, DECISION, FOUND, VERSION = "condition", "score", "decision", "found", "version"
DEVICE = "device"
"""The meaning of the author whose reports count."""
MEANINGS = (CONDITION, SCORE, DECISION, FOUND, VERSION, DEVICE)
AUTHOR = "author"
"""The kind of an entry that stands for a program which writes reports."""


@dataclass(frozen=True)
class ReportItem:
    name: str
    code: str
    kind: str
    reports: int
    """How many hold it."""
    values: list[str]
    """The commonest."""
    meaning: str
    likely_meaning: str
    authors: list[str]


def checked_meanings(given: Mapping[str, str]) -> dict[str, str]:
    """By an item's name or code."""
    meanings = {" ".join(name.split()): group_key(meaning) for name, meaning in given.items()}
    meanings = {name: DECISION if meaning == "result" else meaning for name, meaning in meanings.items()}
    if unknown := [meaning for meaning in meanings.values() if meaning not in MEANINGS]:
        raise InputError(
            f"An item of a report can be the {listing(MEANINGS, last='or')}, not '{unknown[0]}'."
        )
    counts = Counter(meanings.values())
    rules = {
        "Only one item can be the version": counts[VERSION] <= 1,
        "Choose an item as the score or the decision too": not counts or {SCORE, DECISION, FOUND} & {*counts},
        "An item that lists what was found is the whole answer, so choose no condition, score or decision beside it": (
            not (counts[FOUND] and {CONDITION, SCORE, DECISION} & {*counts})
        ),
    }
    for rule, holds in rules.items():
        if not holds:
            raise InputError(rule + ".")
    return meanings


def _by_name(items: Sequence[ReportItem]) -> dict[str, ReportItem]:
    return {group_key(name): item for item in items for name in (item.name, item.code) if name}


def missing_items(items: Sequence[ReportItem], meanings: Mapping[str, str]) -> list[str]:
    return [name for name in meanings if group_key(name) not in _by_name(items)]


def with_its_author(items: Sequence[ReportItem], meanings: Mapping[str, str]) -> dict[str, str]:
    """Once the author is kept too, nobody else's reports can stand in for a device that has gone silent."""
    known, answering = _by_name(items), (SCORE, DECISION, FOUND)
    used = [known.get(group_key(name)) for name, meaning in meanings.items() if meaning in answering]
    if DEVICE in meanings.values() or not (
        authors := sorted({name for each in used if each for name in each.authors})
    ):
        return dict(meanings)
    if len(authors) > 1:
        raise InputError(
            f"Reports of several programs hold these items: {listing(map(repr, authors))}. Give the one that is "
            "watched the meaning 'device'."
        )
    return {**meanings, authors[0]: DEVICE}


def settled_meanings(
    items: Sequence[ReportItem], typed: Mapping[str, str], kept: Mapping[str, str], source: str
) -> dict[str, str]:
    """Those that were `kept`, unless a person has typed others, which must be in the reports."""
    if not typed or typed in (kept, {name: meaning for name, meaning in kept.items() if meaning != DEVICE}):
        return dict(kept)
    _check_items(items, typed, source)
    return with_its_author(items, typed)


def _check_items(items: Sequence[ReportItem], meanings: Mapping[str, str], source: str) -> None:
    if missing := missing_items(items, meanings):
        have = f"They hold {listing((repr(each.name) for each in items), most=20)}."
        raise InputError(
            f"No structured report of '{source}' has a coded or numeric item '{missing[0]}'. "
            + (have if items else "It has no report with a coded or numeric item.")
        )
    for name, meaning in meanings.items():
        if (meaning == DEVICE) != ((item := _by_name(items)[group_key(name)]).kind == AUTHOR):
            raise InputError(
                f"Only a program that writes reports can be the device, and it can be nothing else: '{name}'."
            )
        if meaning == SCORE and item.kind != "number":
            raise InputError(
                f"The item '{item.name}' holds {listing(item.values, last='or')}, and a score is a number. Choose "
                "another item as the score."
            )


def likely_meanings(items: Sequence[ReportItem]) -> list[tuple[ReportItem, str]]:
    """To offer to a person. Of several that could be the condition or the version, the first."""
    found = [(each, each.likely_meaning) for each in items if each.likely_meaning]
    if named := [pair for pair in found if pair[1] == FOUND][:1]:
        return named + [pair for pair in found if pair[1] == VERSION][:1]
    answers = Counter(meaning for _, meaning in found if meaning in (SCORE, DECISION))
    # Items that each have their own condition need none beside them.
    needed = {VERSION, *([CONDITION] if 1 in answers.values() else [])} if answers else set()
    by_code_first = sorted(found, key=lambda each: not each[0].code)
    return [pair for pair in found if pair[1] in answers] + [
        pair
        for meaning in sorted(needed)
        for pair in [each for each in by_code_first if each[1] == meaning][:1]
    ]
