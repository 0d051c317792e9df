"""Dates as people type them. Where day and month could be swapped, the user is asked."""

import re
from datetime import date, datetime, timedelta

import pandas as pd
from dateutil import parser

from ...cases.values import MISSING
from ...errors import InputError
from ...wording import count

_TIME = r"(?:[T ,]+\d{1,2}[:.]?\d{2}.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.:年](\d{1,2})(?:[-/.:月](\d{1,2})日?)?" + _TIME)
_COMPACT = re.compile(r"((?:19|20)\d{2})(\d{2})(?:(\d{2})(?:\d{6})?)?" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(\d{4}|\d{2})" + _TIME)
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/.](\d{4})")
_SPREADSHEET_SERIAL = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class AmbiguousDatesError(InputError):
    """The dashboard turns this one into a question."""

    def __init__(self, source: str, example: str) -> None:
        super().__init__(
            f"{source} has ambiguous dates: does '{example}' start with the day or with the month?",
            in_code="Answer with --day-first or --month-first (in Python, day_first=), or write "
            "them as year-month-day.",
            on_screen="Write them as year-month-day.",
        )
        self.example = example


def read_dates(
    cells: pd.Series, *, source: str, day_first: bool | None, required: pd.Index
) -> tuple[pd.Series, list[str]]:
    """The dates, and a notice of any in the `required` rows that give no month and year, which stay empty."""
    spellings = [text for text in cells.unique() if text.lower() not in MISSING]
    if day_first is None:
        day_first = _order_shown(spellings, source)
    days, unread = {}, []
    for text in spellings:
        try:
            days[text] = _day(text, day_first)
        except (ValueError, OverflowError):
            unread.append(text)
    rows, notices = cells.index[cells.isin(unread) & cells.index.isin(required)], []
    if len(rows):
        notices.append(
            f"{source} has {count(len(rows), 'date')} without a month and a year that can be read, such as "
            f"'{cells[rows[0]]}' in row {rows[0]}. They are left empty; write them as 2025-03-31 to use them."
        )
    return pd.to_datetime(cells.map(days)).astype("datetime64[s]"), notices


def _order_shown(spellings: list[str], source: str) -> bool:
    """Whether the day comes first, judged by the dates that allow one order only."""
    found = [match for text in spellings if (match := _YEAR_LAST.fullmatch(text))]
    day_first = next((match[0] for match in found if int(match[1]) > 12 >= int(match[3])), None)
    month_first = next((match[0] for match in found if int(match[3]) > 12 >= int(match[1])), None)
    if day_first and month_first:
        raise InputError(
            f"{source} has '{day_first}' with the day first and '{month_first}' with the month first. "
            "Write all dates in one way, best as year-month-day."
        )
    # Dates with full stops are written day first everywhere.
    unsure = next((match[0] for match in found if match[2] != "." and int(match[1]) != int(match[3])), None)
    if unsure and not (day_first or month_first):
        raise AmbiguousDatesError(source, unsure)
    return not month_first


def _day(text: str, day_first: bool) -> date:
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = datetime.strptime(match[4], "%Y" if len(match[4]) == 4 else "%y").year
        return date(year, int(month), int(day))
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return date(int(match[2]), int(match[1]), 1)
    if match := _SPREADSHEET_SERIAL.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(days=int(match[1]))
    # Named months. Two different defaults show whether the text itself gave the year and the month.
    first, second = (
        parser.parse(text, default=datetime(year, month, 1), dayfirst=True, ignoretz=True)
        for year, month in ((2000, 1), (2004, 3))
    )
    if first != second or not re.search(r"[A-Za-z]{3}", text):
        raise ValueError(text)
    return first.date()
