"""The monitored model's answer for an image, as a person who decides on it reads it."""

import numpy as np

from ...cases.cases import Cases
from ...cases.columns import part_columns, score_columns
from ...cases.label_words import is_grade
from ...wording import group_name, spoken

_MOST_SCORES = 3
_WORTH_NAMING = 0.1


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
    titles = [f"class {name}" if is_grade(name) else name for name in classes]
    for own, scores in zip(said, table[columns].to_numpy(float), strict=True):
        highest = [each for each in np.argsort(-scores)[:_MOST_SCORES] if np.isfinite(scores[each])]
        for each in highest[:1] + [other for other in highest[1:] if scores[other] >= _WORTH_NAMING]:
            score = f"score {round(scores[each], 3):g}"
            own.append(f"{titles[each]} ({score})" if titles[each] else score)
    return [", ".join(own) for own in said]
