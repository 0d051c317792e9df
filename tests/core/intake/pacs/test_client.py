import re
from datetime import date

import pytest

from shiftwatch.core import InputError, TemporaryError
from shiftwatch.core.intake.pacs.client import Pacs
from shiftwatch.core.intake.pacs.query import Query
from shiftwatch.core.intake.pacs.server import named_server
from tests.studies import MARK, image

MARCH = Query(date(2025, 3, 1), date(2025, 3, 6))


def listed(query=MARCH):
    return sorted(int(each.accession.removeprefix(MARK)) for each in Pacs(named_server()).studies(query))


def rewriting(*changes):
    def fault(handler):
        for pattern, new in changes:
            handler.path = re.sub(pattern, new, handler.path)

    return fault


@pytest.mark.parametrize(
    "changes",
    [
        [(r"limit=\d+", "limit=2")],
        [(r"limit=\d+", "limit=3"), (r"offset=\d+", "offset=0")],
        [(r"offset=\d+", "offset=0")],
    ],
    ids=["short pages", "capped without pages", "whole without pages"],
)
def test_every_study_is_listed_once_however_the_server_pages(pacs, faulty, changes):
    pacs.store(image(n, StudyDate=f"2025030{n // 2 + 1}") for n in range(9))
    faulty.fault = rewriting(*changes)
    assert listed() == list(range(9))


def test_a_cap_that_hides_studies_is_an_error(pacs, faulty):
    pacs.store(image(n, StudyDate=f"2025030{n // 4 + 1}") for n in range(6))
    faulty.fault = rewriting((r"limit=\d+", "limit=3"), (r"offset=\d+", "offset=0"))
    with pytest.raises(InputError, match="lists at most 3 studies"):
        listed()


def test_the_conditions_hold_also_where_the_server_ignores_them(pacs, faulty):
    tags = [
        {},
        {"Modality": "CR", "StudyDescription": "XR CHEST [AP]"},
        {"Modality": "CT"},
        {"StudyDescription": "Knee"},
    ]
    pacs.store(
        [
            *(image(n, StudyDate="20250306", **own) for n, own in enumerate(tags)),
            image(9, StudyDate="20250307"),
        ]
    )
    wanted = Query(MARCH.since, MARCH.until, ("CR", "DX"), "chest")
    assert listed(wanted) == [0, 1]
    faulty.fault = rewriting((r"(StudyDate|ModalitiesInStudy)=[^&]+", "PatientSex=F"))
    assert listed(wanted) == [0, 1] and listed(Query(MARCH.since, MARCH.until, description="xr*[ap]")) == [1]


@pytest.mark.parametrize(
    ("reply", "error", "message", "requests"),
    [
        ((401,), InputError, "refused the sign-in", 1),
        ((404,), InputError, "DICOMweb address", 1),
        ((302, b"", {"Location": "/elsewhere"}), InputError, "redirect", 1),
        ((200, b"<html>"), TemporaryError, "is no DICOMweb", 4),
        ((503,), TemporaryError, "status 503", 4),
    ],
)
def test_only_what_may_pass_is_tried_again(faulty, reply, error, message, requests):
    faulty.fault = lambda handler: handler.answer(*reply)
    with pytest.raises(error, match=message):
        listed()
    assert len(faulty.requests) == requests


def test_a_token_is_sent_and_an_empty_reply_is_no_study(faulty, monkeypatch):
    for name, value in {"USER": "", "PASSWORD": "", "TOKEN": "zqtoken"}.items():
        monkeypatch.setenv(f"SHIFTWATCH_PACS_{name}", value)
    faulty.fault = lambda handler: handler.answer(
        204 if handler.headers["Authorization"] == "Bearer zqtoken" else 401
    )
    assert listed() == []
