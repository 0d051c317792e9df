import csv
import io
from datetime import date

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shiftwatch.core import InputError, open_images
from tests.core.intake.builders import NAMES, read

ROW = st.tuples(
    st.sampled_from(["007", "7", "1.10", "1.1", "A-12", "1e5", "Müller 3"]),
    st.dates(date(2001, 1, 13), date(2030, 1, 1)).filter(lambda day: day.day > 12),
    st.integers(0, 1000).map(lambda number: number / 1000),
    st.sampled_from("FM"),
    st.sampled_from(["NA", "Zürich", "São Paulo", 'St "Mary", east; wing', "Besançon €", "=1+1"]),
)
HEADERS = st.tuples(
    st.sampled_from(["file", "File Name", "FILENAME", "image_path"]),
    st.sampled_from(["patient", "Patient ID", "PatientID", "subject_id"]),
    st.sampled_from(["date", "Study Date"]),
    st.sampled_from(["score", "Model score", "Probability"]),
    st.sampled_from(["sex", "Gender"]),
    st.sampled_from(["site", " Site ", "SITE"]),
)


@settings(max_examples=250, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(ROW, min_size=4, max_size=4),
    headers=HEADERS,
    form=st.sampled_from([",", ";", "\t", "xlsx"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    dates=st.sampled_from(
        ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%d %b %Y", "%B %d, %Y"]
    ),
    sexes=st.sampled_from([("F", "M"), ("f", "m "), ("Female", "MALE")]),
    path=st.sampled_from(["{}.png", "{}", "C:\\export\\{}.PNG", "./{}.png"]),
    untidy=st.booleans(),
)
def test_any_supported_form_reads_back_equal(
    folder, rows, headers, form, encoding, dates, sexes, path, untidy
):
    grid = [list(headers)]
    for number, (patient, day, score, sex, site) in enumerate(rows):
        typed = (
            (day, score)
            if form == "xlsx"
            else (day.strftime(dates), str(score).replace(".", ",."[form != ";"]))
        )
        grid.append([path.format(f"im{number}"), patient, *typed, sexes[sex == "M"], site])
    if untidy:
        grid = [["Export of March, all sites"], [], *(["", *row, "", ""] for row in grid), [""] * 9]
        grid.insert(4, [])
    table = folder.parent / "table"
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(row)
        for cell in (cell for row in book.active.rows for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(table)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=form).writerows(grid)
        table.write_bytes(text.getvalue().encode(encoding))
    images = open_images(folder, table)
    assert list(images.table.columns) == ["file", "patient", "date", "score", "sex", "site"]
    assert images.skipped.empty
    assert [(p, d.date(), *rest) for _, p, d, *rest in images.table.itertuples(index=False)] == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,date\nim0.png,13/01/2025\nim1.png,01/14/2025\n", "day first.*month first"),
        ("file,site\nim0.png,Leeds, east\nim1.png,York\n", "row 2, has 3 cells under 2 headers"),
        ("file,site,Site\nim0.png,a,b\n", "two columns called 'site'"),
        ('file,site\nim0.png,"Leeds\nim1.png,York\n', "never closed"),
        ("who,site\n1,Leeds\n", "No column of table.csv names the image files"),
        ("file,site\nother.png,Leeds\n", "No row of table.csv matches"),
        ("file,site\n", "no rows"),
    ],
)
def test_a_faulty_table_names_its_fault(folder, text, message):
    with pytest.raises(InputError, match=message):
        read(folder, text)


def test_a_merged_cell_holds_for_all_its_rows(folder):
    book = openpyxl.Workbook()
    for row in [("file", "patient"), *zip(NAMES, ["a", None, "b", None], strict=True)]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(folder / "table.xlsx")
    assert open_images(folder).table.patient.tolist() == list("aabb")


def test_a_date_that_cannot_be_read_is_named_and_costs_no_image(folder):
    images = read(folder, "file,date\nim0.png,soon\nim1.png,2025-03\n")
    assert "'soon' in row 2" in images.notices[0] and str(images.table["date"][1].date()) == "2025-03-01"
