"""Which column plays which part, and why: by the user's choice, by its header, or by what it holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from ...cases.columns import (
    IDENTIFIERS,
    IGNORED,
    ROLES,
    ColumnPart,
    attribute_name,
    is_score,
    map_columns,
    names_the_file,
    part_columns,
)
from ...cases.label_words import conditions_in, is_grade, is_yes_or_no
from ...cases.values import read_scores
from ...errors import InputError
from ...wording import class_key, column_name, listing, spoken
from ..dicom.header import CASE_LINKS, case_keys
from ..paths import FOLDER
from ..source import Reading, Source
from .matching import FileIndex

CHOSEN = "Chosen"
_SAMPLED = 200
_FEW_VALUES = 12
_A_SIDE = re.compile(r"left|right|\b(l|r|od|os|cc|mlo|frontal|lateral|\d)\b")
_CONDITION_HEADERS = re.compile(
    r"(ai_)?(condition|finding|pathology|abnormality|disease|task|indication)(_name|_type)?"
)
_HINTS = {
    "label": r"level|grade|label|dx|diagnos|cancer|malignan|patholog|finding"
    r"|truth|\bgt\b|outcome|stage|class|biopsy|true",
    "score": r"pred|prob|score|conf|risk|logit|output|likelihood",
    "age": r"\bage",
    "patient": r"\b(id|uid|pat|patient|subject)\b",
    "case": r"\b(id|uid|exam|study|visit)\b",
    "date": r"date|time",
}


class ColumnQuestionError(InputError):
    """The table can be read in several ways. The dashboard offers `answers`: for each, the columns to choose."""

    def __init__(self, question: str, answers: dict[str, dict[str, str]]) -> None:
        super().__init__(
            question,
            in_code="Answer with "
            + "; or ".join(
                " ".join(f"--column '{h}={name}'" for h, name in each.items()) for each in answers.values()
            )
            + " (in Python, columns=).",
            on_screen="Answer this under Data.",
        )
        self.question, self.answers = question, answers


@dataclass(frozen=True)
class Roles:
    names: dict[str, str]
    """Each header's name in the set's table, or IGNORED."""
    reasons: dict[str, str]
    """For the headers that play a part."""
    files: list[str] = field(default_factory=list)
    """The headers that name images. One may also be the patient or the case."""
    by_start: bool = False
    """Whether they give only the start of each file's name."""

    @property
    def parts(self) -> list[ColumnPart]:
        keys = [
            ColumnPart(h, "file", "Its values also name the images")
            for h in self.files
            if self.names[h] != "file"
        ]
        return [*keys, *(ColumnPart(header, self.names[header], why) for header, why in self.reasons.items())]


def file_index(source: Source) -> FileIndex:
    headers, files = source.scan.headers, defaultdict[str, list[str]](list)
    for name in headers.columns.intersection(CASE_LINKS):
        for key, file in zip(headers[name].tolist(), source.scan.records["file"].tolist(), strict=True):
            files[key] += [file] if key else []
    if not files:
        return FileIndex(source.files)
    key_of = case_keys(source.home)
    return FileIndex(source.files, lambda text: files.get(key_of(text), []))


def roles_of(source: Source, reading: Reading, index: FileIndex | None = None) -> Roles:
    if (cells := source.cells) is None:
        return Roles({}, {})
    try:
        given = {
            header: name
            for header, name in reading.columns.items()
            if column_name(header) != FOLDER or FOLDER in map(column_name, cells)
        }
        names = map_columns(cells.columns, given)
        keys = {class_key(header) for header in given}
        chosen = {header: name for header, name in names.items() if class_key(header) in keys}
        inferred = {h: found for h, found in _by_content(cells, names).items() if h not in chosen}
        files, by_start = list[str](), False
        if source.has_images:
            files, by_start = _file_headers(source, names, chosen, index or file_index(source))
            why = "Its values start the names of the images" if by_start else "Its values name the images"
            inferred |= {h: (IGNORED, "") for h in cells if names[h] == "file" and h not in files}
            inferred |= {
                h: ("file", why) for h in files if h not in chosen and names[h] not in ("patient", "case")
            }
        names = map_columns(cells.columns, {header: name for header, (name, _) in inferred.items()} | chosen)
    except ColumnQuestionError:
        raise
    except InputError as error:
        raise InputError(f"{source.table_name}: {error}") from error
    parts = {
        *ROLES,
        "condition",
        *part_columns("label", names.values()),
        *part_columns("result", names.values()),
    }
    reasons = {
        header: CHOSEN
        if header in chosen
        else inferred[header][1]
        if header in inferred
        else "Its header says so"
        for header, name in names.items()
        if name in parts or is_score(name)
    }
    return Roles(names, reasons, files, by_start)


def _by_content(cells: pd.DataFrame, names: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """For headers that leave it open, a part and the reason."""
    found, top = {}, cells.head(5000)
    header_of = {name: header for header, name in names.items()}
    attributes = [
        header for header in cells if names[header] == column_name(header) and names[header] not in ROLES
    ]
    if (header := header_of.get("result")) and _holds_scores(top[header]):
        scored = any(map(is_score, header_of))
        found[header] = (attribute_name(header), "") if scored else ("score", "It holds fractions")
    classes = {
        name.removeprefix("score_")
        for name in header_of
        if name.startswith("score_") and not is_grade(name[6:])
    }
    if "label" not in header_of and not part_columns("label", header_of):
        naming = [header for header in attributes if _share_naming(top[header], classes) > 0.5]
        if len(naming) == 1:
            found[naming[0]] = "label", "Its values name what the model scores"
    key = header_of.get("case") or header_of.get("file")
    if key and {"score", "result"} & {*header_of, *(name for name, _ in found.values())}:
        for header in filter(lambda each: _CONDITION_HEADERS.fullmatch(column_name(each)), attributes):
            several = top.groupby(key)[header].nunique()
            if (several > 1).mean() > 0.5:
                found[header] = "condition", "Each case has a row for each of its values"
                break
        else:
            found |= {h: (f"other_{names[h]}", "") for h in attributes if names[h] == "condition"}
    elif header := header_of.get("condition"):
        found.setdefault(header, ("other_condition", ""))
    return found


def _holds_scores(values: pd.Series) -> bool:
    numbers = read_scores(values[values != ""])
    return bool(
        numbers.notna().mean() > 0.8
        and ((numbers.dropna() % 1 != 0).any() or numbers.nunique() > _FEW_VALUES)
    )


def _share_naming(values: pd.Series, classes: set[str]) -> float:
    """Of the classes, the share that these values name."""
    if not classes or len(distinct := values.unique()) > 2000:
        return 0
    return len(
        classes & {class_key(part) for parts in conditions_in(distinct).values() for part in parts}
    ) / len(classes)


def _file_headers(
    source: Source, names: Mapping[str, str], chosen: Mapping[str, str], index: FileIndex
) -> tuple[list[str], bool]:
    """The columns that name the images, and whether only by the start of their names."""
    assert source.cells is not None
    cells = source.cells
    named = [header for header, name in chosen.items() if name == "file"]
    spelled = [header for header in cells if names_the_file(header) and header not in chosen]
    others = [
        h
        for h in cells
        if h not in spelled and not is_score(names[h]) and (h not in chosen or names[h] in IDENTIFIERS)
    ]
    enough = min(len(cells), len(source.scan.records), _SAMPLED) / 2

    def matched(header: str, find: Callable[[str], list[str]], most: float = 1) -> set[str]:
        found = (find(text) for text in cells[header].unique()[:_SAMPLED] if text)
        return {file for files in found if len(files) <= most for file in files}

    hits = {header: matched(header, index.find) for header in named or [*spelled, *others]}
    good = named or [h for h in spelled if hits[h]]
    cases = {h: len(matched(h, index.of_case, float("inf"))) for h in others if names[h] == "case"}
    if not good and any(cases.values()):
        return [max(cases, key=cases.__getitem__)], True
    if not good and any(len(hits[h]) > enough for h in others):
        # A second column, such as the other eye's, may be mostly blank.
        filled = {h: min(cells[h][cells[h] != ""].nunique() / 2, enough) for h in others}
        good = [h for h in others if len(hits[h]) > filled[h]]
    if not any(hits[header] for header in good):
        ids = named or [h for h in hits if h in spelled or names[h] in IDENTIFIERS or names[h] == "id"]
        starts = {header: len(matched(header, index.starting, float("inf"))) for header in ids}
        best = max(starts, key=starts.__getitem__, default=None)
        return ([best], True) if best and starts[best] > enough else (named or spelled[:1], False)
    if named or len(good) == 1:
        return good, False
    good.sort(key=lambda header: -len(hits[header]))
    apart = [
        good[0],
        *(h for h in good[1:] if hits[h].isdisjoint(hits[good[0]]) and cells[h].str.contains(r"\D").any()),
    ]
    if len(apart) == 1 or all(_A_SIDE.search(spoken(column_name(header))) for header in apart):
        return apart, False
    if source.settled:
        return good[:1], False
    answers = {f"Only {header}": {header: "file"} for header in apart} | {
        "All of them": dict.fromkeys(apart, "file")
    }
    raise ColumnQuestionError(
        f"In {source.table_name}, {listing(apart)} name different images. Which did the model see?", answers
    )


def candidates(source: Source, roles: Roles, known: Collection[str]) -> dict[str, list[str]]:
    """For each part that is not among the `known` columns, the headers that might play it."""
    if source.cells is None:
        return {}
    top, free = source.cells.head(5000), [header for header in roles.names if header not in roles.reasons]
    has = {
        *known,
        *(["label"] if part_columns("label", known) else []),
        *(["score"] if any(map(is_score, known)) else []),
    }
    has |= {"case"} if source.has_images or "file" in known else set()

    def fits(part: str, header: str) -> bool:
        values = top[header][top[header] != ""]
        if (
            part == "label"
            and 0 < values.nunique() <= 3
            and all(is_yes_or_no(class_key(v)) or v[0] == "-" for v in values.unique())
        ):
            return True
        hinted = re.search(_HINTS[part], spoken(column_name(header))) is not None
        return hinted and (part not in ("score", "age") or read_scores(values).notna().mean() > 0.5)

    found = {part: [header for header in free if fits(part, header)] for part in _HINTS if part not in has}
    return {part: headers for part, headers in found.items() if headers}
