"""What each value of a label column means. Where the data cannot decide, the value carries a doubt."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import takewhile

import pandas as pd

from ...wording import class_key, group_name, listing, spoken
from ..label_words import (
    UNDECIDED,
    UNKNOWN,
    conditions_in,
    is_grade,
    is_yes_or_no,
    negated,
    says_failure,
    says_negative,
    says_nothing,
    says_positive,
    unified,
)
from .task import LabelValue, Meaning, Task

# As in "Score (AI)": it says whose score it is, and not of what.
_NAMES_NO_CONDITION = re.compile(
    r"((ai|model|device|algorithm|pred|predicted|prediction|output|raw|final|value|mean|max|ensemble|calibrated"
    r"|percent|pct|score|new|old|v\d+|\d+)(_|$))*"
)
_MISSING_VALUE_CODE = re.compile(r"9+|8{2,}|98|-\d+")
_SERIAL = re.compile(r"\d+[a-d]?|_([a-z]|[ivx]+)$")
_RARE = 0.1


class Vocabulary:
    """The values of one set's labels, read beside the model's outputs, the user's word and the reference's labels.

    A key stands for all spellings of a value.
    """

    def __init__(
        self, labels: pd.Series, outputs: Sequence[str], task: Task, reference: pd.Series | None = None
    ) -> None:
        self.task = task
        own, usual = (_counted(each) for each in (labels, labels if reference is None else reference))
        scored = [class_key(re.sub(r"^score_?(class(?=\d))?", "", name)) for name in outputs]
        named = [class_key(name) for name in (*task.positive, *task.negative, *task.unknown)]
        self._parts = conditions_in([*usual, *(own.keys() - usual.keys())], {*scored, *named})
        self._written = {part: class_key(part) for parts in self._parts.values() for part in parts}
        self._same = unified([*filter(None, scored), *self._written.values(), *named])
        self.scored = [self._same.get(key, key) for key in scored]
        self._named = {
            self.key(name): meaning
            for meaning in (Meaning.POSITIVE, Meaning.NEGATIVE, Meaning.UNKNOWN)
            for name in getattr(task, meaning.value)
        }
        self._own, self._usual = _tally(own, self.keys_of), _tally(usual, self.keys_of)
        self._spellings = _tally(own, self._parts.__getitem__)
        present = {*self._own, *self._usual}
        self._unknown = {key for key in present if self._is_unknown(key, present)}
        found = (present - self._unknown) | set(self.scored if len(scored) > 1 else ())
        self.classes = sorted(found, key=lambda key: (int(key), "") if is_grade(key) else (float("inf"), key))
        self.positive = self._positive()
        """Empty if there is no cut between the classes, or if the user must still name it."""

    def key(self, name: str) -> str:
        key = self._written[name] if name in self._written else class_key(name)
        return self._same.get(key, key)

    def keys_of(self, cell: object) -> list[str]:
        return list(dict.fromkeys(map(self.key, self._parts[group_name(cell)])))

    def meaning(self, key: str) -> Meaning:
        if key in self._unknown:
            return Meaning.UNKNOWN
        if self.positive:
            return Meaning.POSITIVE if key in self.positive else Meaning.NEGATIVE
        return Meaning.CLASS

    def meaning_of_cell(self, cell: object) -> Meaning:
        """One positive condition makes a cell positive, whatever else it lists."""
        found = set(map(self.meaning, self.keys_of(cell)))
        return next(each for each in (Meaning.POSITIVE, Meaning.UNKNOWN, *Meaning) if each in found)

    def meaning_of_answer(self, answer: str, *, yes_or_no: bool) -> Meaning | None:
        """Of something that the model said, where unknown means no result. None if nothing shows what it means.

        With `yes_or_no`, 1 and 0 are not grades.
        """
        key = self.key(answer)
        if key in self._named and not (yes_or_no and is_grade(key) and len(self.classes) > 2):
            return self._named[key]
        if key in self.classes and not (yes_or_no and is_grade(key) and len(self.classes) > 2):
            return self.meaning(key)
        if key in UNDECIDED or says_failure(key) or says_nothing(key, ["0"]):
            return Meaning.UNKNOWN
        if is_grade(key) and not yes_or_no and self.task.positive_from is not None:
            return Meaning.POSITIVE if int(key) >= self.task.positive_from else Meaning.NEGATIVE
        if not self.positive or any(map(says_negative, self.positive)):
            return None
        denied = negated(key)
        if says_negative(key) and (
            not denied or says_positive(denied) or any(_resembles(denied, p) for p in self.positive)
        ):
            return Meaning.NEGATIVE
        return Meaning.POSITIVE if says_positive(key) else None

    def values(self) -> list[LabelValue]:
        """Each spelling, the commonest first."""
        return [
            LabelValue(name, images, self.meaning(self.key(name)), self._doubt(self.key(name)))
            for name, images in self._spellings.most_common()
        ]

    def _is_unknown(self, key: str, present: set[str]) -> bool:
        if key in self._named:
            return self._named[key] is Meaning.UNKNOWN
        if key in self.scored and key:
            return False
        return key in UNDECIDED or says_nothing(key, present)

    def _positive(self) -> list[str]:
        chosen = [key for key, meaning in self._named.items() if meaning is Meaning.POSITIVE]
        if (cut := self.task.positive_from) is not None:
            graded = [
                key for key in self.classes if is_grade(key) and int(key) >= cut and key not in self._named
            ]
            return [*graded, *chosen] or [f"{cut:g}"]
        usual = [key for key in self.classes if key in self._usual or key in self.scored]
        return chosen or self._evident_positive(usual if len(usual) > 1 else self.classes)

    def _evident_positive(self, classes: list[str]) -> list[str]:
        free = [key for key in classes if key not in self._named]
        single = self.scored[0] if len(self.scored) == 1 else None
        if single in free and not says_negative(single):
            return [single]
        others = [key for key in free if not says_negative(key)]
        if len(classes) == 1:
            others = [key for key in others if says_positive(key)] if others else ["1"]
        elif single is not None and not all(map(is_grade, others)):
            others = [key for key in others if is_yes_or_no(key)] or others  # The rest get a question.
        if len(others) != 1 or (single is None and len(classes) > 2):
            return []
        if not single or single in self.classes or _NAMES_NO_CONDITION.fullmatch(single):
            return others
        # The score is of something that no label names. Beside "normal", a label of 1 could mean either.
        evident = says_negative(single) != is_yes_or_no(others[0])
        return others if evident or says_positive(single) else []

    def _doubt(self, key: str) -> str:
        meaning = self.meaning(key)
        if key in self._named or key in self.scored or meaning is Meaning.UNKNOWN:
            return ""
        if len(self.scored) > 1 and not (meaning is Meaning.NEGATIVE and says_negative(key)):
            return f"has no model output; there are outputs for {listing(map(spoken, self.scored), most=12)}"
        if meaning is Meaning.CLASS:
            return ""
        if self.task.positive_from is not None or (is_grade(key) and key not in ("-1", "0", "1")):
            return self._doubt_among_grades(key) or self._doubt_as_a_third(key)
        if meaning is Meaning.POSITIVE:
            return ""
        if says_negative(key) and not any(map(says_negative, self.positive)):
            return self._doubt_of_a_denial(key)
        if like := next((other for other in self.positive if _resembles(key, other)), None):
            return f"looks like '{spoken(like)}', yet would count as negative"
        if says_positive(key) and not any(map(says_negative, self.positive)):
            return "sounds positive, yet would count as negative"
        if like := next(iter(get_close_matches(key, UNKNOWN | UNDECIDED, 1, 0.8)), None):
            return f"looks like '{spoken(like)}'"
        return "is not in the reference" if key not in self._usual else self._doubt_as_a_third(key)

    def _doubt_of_a_denial(self, key: str) -> str:
        denied = negated(key)
        if not denied or any(_resembles(denied, other) for other in self.positive):
            return ""
        if key not in self._usual:
            return "is not in the reference"
        rivals = [
            other for other in self.classes if other != key and says_negative(other) and other in self._usual
        ]
        plainer = [other for other in rivals if not negated(other) or self._usual[other] > self._usual[key]]
        return f"may mean the same as '{spoken(plainer[0])}', or that nobody knows" if plainer else ""

    def _doubt_among_grades(self, key: str) -> str:
        if not is_grade(key):
            return "is not a grade"
        usual = [int(other) for other in self._usual if is_grade(other) and other not in self._unknown]
        # A small reference may lack the highest grade by chance, but then so might a code for "ungradable".
        if not (usual and min(usual) <= int(key) <= max(usual)):
            return "is not in the reference"
        scale = list(takewhile(usual.__contains__, range(min(usual), 1000)))
        apart = len(scale) > 2 and int(key) > scale[-1] + 2
        is_code = _MISSING_VALUE_CODE.fullmatch(key) and not {int(key) - 1, int(key) + 1} & {*usual}
        return "looks like a code for a missing value" if apart or is_code else ""

    def _doubt_as_a_third(self, key: str) -> str:
        """A column of two answers has no room for another."""
        if self.task.positive_from is not None:
            return ""
        counts = Counter({other: n for other, n in self._usual.items() if other not in self._unknown})
        answers = [other for other in self.classes if is_yes_or_no(other)]
        if len(answers) < 2 or all(map(is_grade, self.classes)):
            answers = [other for other, _ in counts.most_common(2)]
            if sum(counts[other] for other in answers) < (1 - _RARE) * counts.total():
                return ""
        if key in answers or not set(answers) & set(self.positive):
            return ""
        return f"is neither '{spoken(answers[0])}' nor '{spoken(answers[1])}'"


def _counted(labels: pd.Series) -> Counter[str]:
    counts = sorted(labels.value_counts().items(), key=lambda item: (-item[1], item[0]))
    return Counter({group_name(label): int(images) for label, images in counts})


def _tally(cells: Counter[str], parts: Callable[[str], Iterable[str]]) -> Counter[str]:
    found = Counter[str]()
    for cell, images in cells.items():
        found.update(dict.fromkeys(parts(cell), images))
    return found


def _resembles(key: str, other: str) -> bool:
    """As a slip, an abbreviation or a qualified form does. "Type A" and "Type B" are two of a series."""
    if _SERIAL.sub("", key) == _SERIAL.sub("", other) and _SERIAL.search(key) and _SERIAL.search(other):
        return False
    words, other_words = set(key.split("_")), set(other.split("_"))
    initials = len(other_words) > 1 and key == "".join(word[0] for word in other.split("_") if word)
    shortened = other.startswith(key) or key.startswith(other)
    return initials or shortened or other_words <= words or bool(get_close_matches(key, [other], 1, 0.8))
