import hashlib
from dataclasses import replace

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.store.actor import Actor, Role
from shiftwatch.core.store.backup import restore
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.periodic.approval import approve, report_pdf, sign_offs
from shiftwatch.core.surveillance.periodic.issuing import issue_report, issued_reports
from tests.builders import pdf_text, shiftwatch
from tests.core.surveillance.builders import month_of, plan_on_results, stored
from tests.fixtures import PLAN_FORMAT_2


def test_another_person_approves_the_report_as_it_was_prepared(opened, tmp_path):
    plan = plan_on_results(opened, tmp_path)
    author = replace(opened, actor=Actor("José Müller", Role.REVIEWER.rights))
    add_batches(author, plan, stored(opened, tmp_path, month_of(1)))
    prepared = report_pdf(opened, report := issue_report(author, plan))
    assert "Prepared José Müller" in pdf_text(prepared) and "Approved Nobody yet" in pdf_text(prepared)
    with pytest.raises(InputError, match="another person must approve"):
        approve(replace(author, actor=Actor("josé müller")), report)

    add_batches(author, plan, stored(opened, tmp_path, month_of(2, flagged=0.6)))
    assert shiftwatch("approve", report.id, "--json")[0]["approved_by"] == opened.actor.name
    approved, digest = pdf_text(report_pdf(opened, report)), hashlib.sha256(prepared).hexdigest()
    assert [each.hash for each in sign_offs(opened, report.id).values()] == [digest] * 2
    assert (
        digest in approved.replace(" ", "") and "flags more" not in approved and "Nobody yet" not in approved
    )
    assert issued_pdf(opened, report.id) == prepared and verify(opened).problems == []
    with pytest.raises(InputError, match="already"):
        approve(replace(author, actor=Actor("third")), report)
    with pytest.raises(InputError, match="a report's own hash"):
        verify(opened, digest)


def test_a_report_without_a_recorded_author_cannot_be_approved(opened):
    restore(opened, PLAN_FORMAT_2)
    with pytest.raises(InputError, match="Issue a new one"):
        approve(opened, issued_reports(opened)[0])
