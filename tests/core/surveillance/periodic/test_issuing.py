import io
from datetime import date

from pypdf import PdfReader

from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.periodic.document import SECTIONS
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.status import status_of
from tests.builders import pdf_text, shiftwatch
from tests.core.surveillance.conftest import CONCLUSIONS


def test_the_example_year_from_alarm_to_report(opened, example, tmp_path):
    assert len(add_batches(opened, example.plan, example.field_year, by_month=True).runs) == 12
    looks = [look for _, look in status_of(opened, example.plan.id).looks]
    assert [look.alarm for look in looks] == [False] * 7 + [True] * 5 and looks[
        7
    ].images.likely_start == "2025-08"
    [finding] = shiftwatch("findings", "--json")
    entries = [part for name, text in CONCLUSIONS.items() for part in (f"--{name.replace('_', '-')}", text)]
    shiftwatch("finding", finding["id"], *entries, "--close")
    latest = verify(opened).latest_hash
    issued = shiftwatch("report", example.plan.name, "--pdf", tmp_path / "a.pdf", "--json")
    pdf = (tmp_path / "a.pdf").read_bytes()
    text, reader = pdf_text(pdf), PdfReader(io.BytesIO(pdf))
    assert [item.title for item in reader.outline] == [
        section.TITLE for section in SECTIONS
    ] and b"pdfaid" in pdf
    assert all(words in text for words in ("A new camera", "synthetic data", "Page 2 of", "Quality: poor"))
    assert (
        latest in text.replace(" ", "")
        and "images/" not in text
        and not any(page.images for page in reader.pages)
    )
    assert issued_pdf(opened, issued["report"]) == pdf and verify(opened, latest).problems == []
    spring = pdf_text(
        issued_pdf(opened, issue_report(opened, example.plan, date(2025, 1, 1), date(2025, 6, 30)).id)
    )
    assert "No shift detected in this period" in spring and "A new camera" not in spring
