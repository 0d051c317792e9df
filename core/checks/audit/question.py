"""What graders are asked, and the answers that they may give."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...cases.cases import Cases
from ...cases.columns import has_outputs, score_columns
from ...cases.judging.answers import vocabulary_of
from ...cases.judging.conditions import chosen_conditions, conditions_of, for_condition
from ...cases.judging.recording import first_labelled, public_keys, recalled
from ...cases.judging.task import Meaning, Task
from ...cases.label_words import UNDECIDED, is_grade, is_yes_or_no, says_negative, says_positive
from ...cases.outputs import predictions_of
from ...errors import InputError
from ...wording import capitalised, class_key, listing, spoken

CANNOT_GRADE = -1
"""In place of an answer's number."""
CANNOT_GRADE_TITLE = "Cannot grade"
_MOST_ANSWERS = 9


@dataclass(frozen=True)
class Answer:
    title: str
    label: str
    """What the case's label then is, in the words of the set's other labels."""
    positive: bool


@dataclass(frozen=True)
class Question:
    text: str
    answers: list[Answer]
    condition: str = ""
    """Empty for a device that gives one answer."""
    rule: str = ""
    """How the device's answer is read, in a sentence. Graders never see it."""

    @property
    def titles(self) -> dict[int, str]:
        return {number: each.title for number, each in enumerate(self.answers)} | {
            CANNOT_GRADE: CANNOT_GRADE_TITLE
        }

    @property
    def keys(self) -> dict[int, str]:
        """On the keyboard. A grade has its own digit."""
        labels = [each.label for each in self.answers]
        grades = len(labels) > 2 and all(len(label) == 1 and label.isdecimal() for label in labels)
        return dict(enumerate(labels if grades else "123456789"[: len(labels)])) | {CANNOT_GRADE: "X"}

    @property
    def reading(self) -> str:
        """What counts as positive, for the graders and for the device."""
        positive = listing((f"'{each.title}'" for each in self.answers if each.positive), most=9, last="or")
        return f"A case is positive if it is graded {positive}. {self.rule}"

    def truth(self, answer: int | None) -> float | None:
        """1 or 0. None without an answer."""
        return None if answer in (None, CANNOT_GRADE) else float(self.answers[answer or 0].positive)

    def answer_written(self, text: str) -> int | None:
        """As a person may type it. None if it is not one of the answers."""
        if "?" in text:
            return None
        key = class_key(text)
        for number, answer in enumerate(self.answers):
            if key in (class_key(answer.title), class_key(answer.label)):
                return number
        if key in UNDECIDED:
            return CANNOT_GRADE
        plain = is_yes_or_no(key) or key in ("normal", "abnormal")
        fitting = [n for n, each in enumerate(self.answers) if each.positive == says_positive(key)]
        among_grades = is_grade(key) and any(is_grade(each.label) for each in self.answers)
        return fitting[0] if plain and not among_grades and len(fitting) == 1 else None


def about_one_condition(sets: Sequence[Cases], task: Task) -> tuple[list[Cases], Task, str]:
    """The sets by case, for the one condition that the task asks about. The first set with outputs names them."""
    sets = [each.by_case() for each in sets]
    first = next((each for each in sets if has_outputs(each.table)), sets[0])
    if not (conditions := chosen_conditions(first, task)):
        return sets, task, ""
    if len(conditions) > 1:
        raise InputError(
            f"An audit is about one condition. Choose one of {listing(map(spoken, conditions), most=20)}."
        )
    alone = [for_condition(each, conditions[0], task, conditions_of(first)) for each in (first, *sets)]
    return [cases for cases, _ in alone[1:]], alone[0][1], conditions[0]


def question_of(sets: Sequence[Cases], task: Task, condition: str, rule: str) -> Question:
    """From what `about_one_condition` gave. The device's set comes last."""
    if condition:
        answers = [Answer("Present", "1", True), Answer("Absent", "0", False)]
        return Question(f"Is there {spoken(condition)}?", answers, condition, rule)
    like = first_labelled(sets)
    task = recalled(task, sets[-1], like)
    found = _answers_of_labels(like, sets[-1], task) if like else []
    answers = [
        *found,
        *(each for each in _plain_answers(task) if each.positive not in {a.positive for a in found}),
    ]
    if len(answers) > 2:
        answers.sort(key=lambda each: int(each.label) if is_grade(each.label) else -each.positive)
        return Question("Which fits this case best?", answers, rule=rule)
    yes, no = sorted(answers, key=lambda each: not each.positive)
    plain = is_yes_or_no(class_key(yes.label))
    text = (
        "Does this case have the condition that the device looks for?"
        if plain
        else f"Is this case '{yes.title}'?"
    )
    return Question(text, [yes, no], rule=rule)


def _answers_of_labels(like: Cases, device: Cases, task: Task) -> list[Answer]:
    """The commonest of either meaning, less those that could point at a patient."""
    vocabulary = vocabulary_of(
        like.table["label"], score_columns(device.table), task, None, predictions_of(device)
    )
    public, spellings = public_keys(like), dict[str, Answer]()
    values = [each for each in vocabulary.values() if class_key(each.name) in public]
    grades = any(is_grade(each.name) and each.name not in ("-1", "0", "1") for each in values)
    for value in values:
        if value.meaning in (Meaning.POSITIVE, Meaning.NEGATIVE):
            key = class_key(value.name)
            plain = is_yes_or_no(key) or key == "-1"
            title = (
                f"Grade {key}"
                if grades and is_grade(key)
                else ("No" if says_negative(key) else "Yes")
                if plain
                else ""
            )
            answer = Answer(title or capitalised(value.name), value.name, value.meaning is Meaning.POSITIVE)
            spellings.setdefault(vocabulary.key(value.name), answer)
    found = list(spellings.values())
    firsts = [next((each for each in found if each.positive is side), None) for side in (True, False)]
    return list(dict.fromkeys([*filter(None, firsts), *found]))[:_MOST_ANSWERS]


def _plain_answers(task: Task) -> list[Answer]:
    """Where no label shows the words."""
    if (cut := task.positive_from) is not None:
        return [
            Answer(f"Grade {cut:g} or more", f"{cut:g}", True),
            Answer(f"Under {cut:g}", f"{cut - 1:g}", False),
        ]
    yes, no = (
        next(iter(task.positive), "yes"),
        next(iter(task.negative), "negative" if task.positive else "no"),
    )
    return [Answer(capitalised(yes), yes, True), Answer(capitalised(no), no, False)]
