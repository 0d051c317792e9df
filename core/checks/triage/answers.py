"""The monitored model's answer for an image, as a person who decides on it reads it."""

import numpy as np

from ...cases.cases import Cases
from ...cases.columns import part_columns, score_columns
from ...cases.label_words import is_grade
from ...wording import group_name, listing, spoken

_MOST_SCORES = 3


def answers_in_words(cases: Cases) -> list[str]:
    """Its decisions and its highest scores. Empty where it gave neither."""
    table, said = cases.table, [list[str]() for _ in range(len(cases))]
    for column in part_columns("result", table):
        about = spoken(column.partition("_")[2])
        # The history keeps these words, so free text that could point at a patient stays out.
        for row in np.flatnonzero(table[column].notna().to_numpy() & ~cases.is_private(column)):
            said[row].append(f"{about}{': ' if about else ''}{group_name(table[column].iloc[row])}")
    columns = score_columns(table)
    classes = [spoken(column.partition("_")[2]) for column in columns]
    titles = [f" for {'class ' if is_grade(name) else ''}{name}" if name else "" for name in classes]
    for own, scores in zip(said, table[columns].to_numpy(float), strict=True):
        if highest := [each for each in np.argsort(-scores)[:_MOST_SCORES] if np.isfinite(scores[each])]:
            own.append("score " + listing(f"{scores[each]:.3g}{titles[each]}" for each in highest))
    return ["; ".join(own) for own in said]
