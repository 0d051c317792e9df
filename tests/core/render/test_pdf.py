import io
from datetime import datetime

from pypdf import PdfReader

from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.render.blocks import Banner, Bullets, Document, Section, Table
from shiftwatch.core.render.charts import Axis, Chart, Heatmap, Series
from shiftwatch.core.render.pdf import render_pdf
from shiftwatch.core.render.plotly_charts import figure
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.run import Request
from shiftwatch.core.verdicts import Level
from tests.builders import folder_of, noise, pdf_text, save

HOSTILE = '#read("/etc/passwd") *a* $x^$ <a href="x">b</a> 眼底'


def has_images(pdf):
    return any(page.images for page in PdfReader(io.BytesIO(pdf)).pages)


def test_users_text_stays_text():
    chart = Chart("Chart", Axis(), Axis(names=[HOSTILE]), [Series(HOSTILE, "points", [1], [0])])
    heatmap = Heatmap("Heatmap", ["a"], [HOSTILE], [[0.5]], [["0.5"]])
    blocks = [
        Banner(Level.ALARM, HOSTILE, "\x07bell 🙂"),
        Bullets([HOSTILE]),
        Table(["h"], [[HOSTILE]]),
        chart,
        heatmap,
    ]
    document = Document("Title", HOSTILE, "footer", [Section("Section", blocks)])
    pdf = render_pdf(document, datetime(2025, 1, 1), "")
    assert pdf == render_pdf(document, datetime(2025, 1, 1), "")
    text = pdf_text(pdf)
    assert text.replace(" ", "").count(HOSTILE.replace(" ", "")) >= 6
    assert "bell [U+1F642]" in text and b"pdfaid" in pdf
    assert "<a" not in str(figure(chart).to_dict()["data"]) + str(figure(heatmap).layout.yaxis.ticktext)


def test_a_name_is_broken_only_where_it_is_wider_than_its_column():
    name = "MAMMO_EXPORT_2025_MARCH_WEST.csv"

    def printed(cell, widths):
        table = Table(["a", "b"], [[cell, "next"], *[["", ""]] * 5], widths=widths)
        document = Document("Title", "", "", [Section("", [table])])
        return pdf_text(render_pdf(document, datetime(2025, 1, 1), ""))

    assert name in printed(name, (1, 1))
    narrow = printed(name, (1, 6))
    assert name not in narrow and name in narrow.replace(" ", "")
    assert printed(f"{name} " * 100, (1, 1)).count(name) == 100  # Such a cell still runs over pages.


def test_the_pdf_accounts_for_files_and_identifies_nobody_unless_asked(opened, tmp_path):
    field = folder_of(tmp_path / "field", 20, level=180, seed=1)
    (field / "short.jpg").write_bytes(save(tmp_path / "x.jpg", noise(0, size=99)).read_bytes()[:900])
    (field / "pointer.png").write_text("version https://git-lfs.github.com/spec/v1")
    save(field / "black.png", noise(0) * 0)
    folders = {"reference": folder_of(tmp_path / "validation", 20), "deployment": field}
    ids = {role: add_path(opened, folder, Reading()).id for role, folder in folders.items()}
    run = run_check(opened, Request("shift", ids, ShiftOptions(Settings(crop=True))))
    pdf = run_pdf(opened, run)
    text = pdf_text(pdf)
    for expected in (
        "Shift detected",
        "Excluded: blank 0 1",
        "Excluded: unreadable 0 2",
        "Cut short or damaged",
        "Git LFS",
        "Preprocessing, for both sets Fundus crop",
        "resnet18",
        run.id,
    ):
        assert expected in text
    assert "secret" not in text and str(tmp_path) not in text and not has_images(pdf)
    opted_in = run_pdf(opened, run, with_images=True)
    assert "secret1x" in pdf_text(opted_in).replace(" ", "") and has_images(opted_in)
    assert run_pdf(opened, run) == pdf
