"""What the model said of each case: by its own decision if the table has one, and otherwise by its scores."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ...wording import class_key, group_name, listing, spoken
from ..label_words import UNDECIDED, conditions_in, is_yes_or_no, says_failure, says_negative, tidied
from ..scores import USUAL_THRESHOLD, are_probabilities, best_threshold, checked_threshold
from .meanings import Vocabulary
from .task import Meaning


class LabelQuestionError(InputError):
    """The user must say what some labels mean. The message quotes them, so it is never recorded."""


def answers_given(decisions: pd.Series) -> set[str]:
    """Less those that say that there is none."""
    keys = map(class_key, tidied(decisions).dropna().unique())
    return {key for key in keys if key not in UNDECIDED and not says_failure(key)}


def predicted_classes(
    vocabulary: Vocabulary, values: np.ndarray, decisions: pd.Series | None
) -> np.ndarray | None:
    """Empty text without a result. None unless the model tells all classes apart."""
    scored, found = vocabulary.scored, None
    if len(scored) > 1 and set(vocabulary.classes) <= set(scored):
        likeliest = np.where(np.isnan(values).any(axis=1), -1, values.argmax(axis=1))
        found = np.array([*scored, ""], dtype=object)[likeliest]
    if decisions is not None and len(scored) != 1:
        given = answers_given(decisions)
        if all(vocabulary.key(key) in vocabulary.classes for key in given) or not scored:
            keys = {each: class_key(each) for each in tidied(decisions).dropna().unique()}
            classes = {each: vocabulary.key(key) for each, key in keys.items() if key in given}
            return tidied(decisions).map(classes).astype(object).fillna("").to_numpy()
    return found


def flags(
    vocabulary: Vocabulary, values: np.ndarray, decisions: pd.Series | None, *, ask: bool
) -> tuple[np.ndarray | None, np.ndarray, str]:
    """The scores of the positive class; 1 if flagged, 0 if not and NaN without a result; and the rule in words."""
    said = np.full(len(values if decisions is None else decisions), np.nan)
    open_rows, rule = np.ones(len(said), dtype=bool), ""
    if decisions is not None:
        said, open_rows = _decided(vocabulary, decisions), decisions.isna().to_numpy()
        rule = "The model's answer is its own decision, as the table gives it."
    if not values.shape[1]:
        return None, said, rule
    written, of_negative = _scores(vocabulary, values)
    scores, known = 1 - written if of_negative else written, np.isfinite(written)
    threshold = vocabulary.task.threshold
    if decisions is None and threshold is None and ask and values.shape[1] == 1:
        _ask_if_confidence(written[known])
    if decisions is None or threshold is not None:
        threshold = checked_threshold(threshold, written[known])
    else:
        decided = known & ~np.isnan(said)
        threshold = (
            best_threshold(written[decided], (said[decided] == 1) != of_negative) if decided.any() else None
        )
    if threshold is not None and (open_rows & known).any():
        said = np.where(open_rows & known, (written >= threshold) != of_negative, said)
        where = (
            f"where its score for '{spoken(vocabulary.scored[0])}' is under {threshold:g}"
            if of_negative
            else f"at a score of {threshold:g} or more"
        )
        rule = (
            f"{rule} Without one, it counts as positive {where}."
            if rule
            else f"The model calls it positive {where}."
        )
    return scores, said, rule


def _decided(vocabulary: Vocabulary, decisions: pd.Series) -> np.ndarray:
    codes, cells = pd.factorize(decisions)
    parts = conditions_in(list(map(group_name, cells)), {*vocabulary.classes, *vocabulary.scored})
    yes_or_no = len(vocabulary.scored) < 3 and all(map(is_yes_or_no, answers_given(decisions)))
    meanings = {
        name: vocabulary.meaning_of_answer(name, yes_or_no=yes_or_no)
        for each in parts.values()
        for name in each
    }
    if unclear := [f"'{name}'" for name, meaning in meanings.items() if meaning is None]:
        raise LabelQuestionError(
            f"The model's results include {listing(unclear, most=8)}, which no label explains.",
            in_code="Correct the table, or name each beside the labels: with --positive, --negative or, for no "
            "result, --unknown (in Python, positive=, negative= or unknown=).",
            on_screen="Spell them in the table as the labels are spelled, and use 'Replace the table' under Data.",
        )
    found = [{meanings[name] for name in parts[group_name(cell)]} for cell in cells]
    said = [1 if Meaning.POSITIVE in each else np.nan if Meaning.UNKNOWN in each else 0 for each in found]
    return np.array([*said, np.nan])[codes]


def _scores(vocabulary: Vocabulary, values: np.ndarray) -> tuple[np.ndarray, bool]:
    """One score an image, and whether it is that of the negative class."""
    scored, positive = vocabulary.scored, vocabulary.positive
    if len(scored) == 1:
        negative = [name for name in vocabulary.classes if name not in positive]
        if scored[0] in negative and len(negative) > 1:
            raise LabelQuestionError(
                f"The only score is for '{spoken(scored[0])}', which does not count as positive. Make it count, "
                "or give a score for the positive class."
            )
        return values[:, 0], scored[0] in negative or (
            says_negative(scored[0]) and not any(map(says_negative, positive))
        )
    if not (chosen := np.isin(scored, positive)).any():
        raise LabelQuestionError(
            f"The model has no output for {listing(map(spoken, positive))}, only for "
            f"{listing(map(spoken, scored), most=12)}. Choose among those, or map one column as the score."
        )
    # Chances add up only if the classes exclude each other.
    exclusive = (
        not (values.sum(axis=1) > (1.05 if are_probabilities(values) else 105)).any()
        and not (values < 0).any()
    )
    wanted = values[:, chosen]
    return wanted.sum(axis=1) if exclusive else wanted.max(axis=1), False


def _ask_if_confidence(scores: np.ndarray) -> None:
    if len(scores) and scores.max() > scores.min() >= USUAL_THRESHOLD:
        raise InputError(
            "No score is under 0.5, so the model would call every image positive. If the score is its confidence "
            "in the class that it predicted, add that class as a column 'prediction'. If not, set the operating point."
        )
