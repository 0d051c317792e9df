import csv
import io
from datetime import date

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shiftwatch.core import InputError, open_images
from shiftwatch.core.render.csv_export import to_csv
from tests.builders import dicom, folder_of, noise, save

NAMES = [f"im{number}.png" for number in range(4)]


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(NAMES):
        save(tmp_path / "images" / name, noise(number))
    return tmp_path / "images"


def read(folder, text, **options):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return open_images(folder, **options)


def column(folder, header, values, **options):
    rows = "".join(f'{name};"{value}"\n' for name, value in zip(NAMES, values, strict=True))
    return read(folder, f"file;{header}\n{rows}", **options).table.iloc[:, -1 if header != "patient" else 1]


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
    ("header", "typed", "expected"),
    [
        ("patient", ["007", "7", "1.10", "1.1"], None),
        ("site", ["NA", "1", "2", "2"], None),
        ("ward", ["007", "7", "12", "12"], None),
        ("release", ["1.10", "1.1", "1.9", "1.9"], None),
        ("dose", ["1,234", "2,500", "900", "1,000"], None),
        ("dose", ["1,5", "2,25", "-3", "４"], [1.5, 2.25, -3, 4]),  # noqa: RUF001
        ("age", ["058Y", "45 years", "7", "61"], [58, 45, 7, 61]),
        ("sex", ["f", "F ", "Female", "m"], ["F", "F", "F", "M"]),
        ("view", ["AP", "ap", "AP ", "PA"], ["AP", "AP", "AP", "PA"]),
        ("score", ["85%", "0,5", "1e-3", "1"], [0.85, 0.5, 0.001, 1]),
    ],
)
def test_column_types(folder, header, typed, expected):
    assert column(folder, header, typed).tolist() == (expected or typed)


def test_ambiguous_dates_get_a_question(folder):
    typed = ["01/02/2025", "03/04/2025", "05/05/2025", ""]
    with pytest.raises(InputError, match=r"table.csv has ambiguous dates.*01/02/2025"):
        column(folder, "date", typed)
    assert column(folder, "date", typed, day_first=True)[0] == pd.Timestamp("2025-02-01")
    assert column(folder, "date", typed, day_first=False)[0] == pd.Timestamp("2025-01-02")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,date\nim0.png,13/01/2025\nim1.png,01/14/2025\n", "day first.*month first"),
        ("file,date\nim0.png,soon\n", "row 2: 'soon' is not a date"),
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


def test_unmatched_and_ambiguous_rows_are_all_reported(folder):
    for number, place in enumerate(("a", "b")):
        save(folder / place / "twin.png", noise(10 + number))
    rows = ["im0,1", "im1,2", "im1.png,3", "im2.png,4", "gone.png,5", "twin.png,6", "a\\twin.png,7"]
    images = read(folder, "\n".join(["file,patient", *rows]))
    assert dict(images.table[["file", "patient"]].values) == {
        "a/twin.png": "7",
        "im0.png": "1",
        "im2.png": "4",
    }
    assert images.skipped.groupby("kind").file.agg(list).to_dict() == {
        "ambiguous row in the table": ["im1.png", "twin.png"],
        "in the table but not found": ["gone.png"],
        "no row in the table": ["b/twin.png", "im1.png", "im3.png"],
    }


def test_a_row_for_another_folder_is_not_borrowed(tmp_path):
    save(tmp_path / "s" / "train" / "1.png", noise(0))
    save(tmp_path / "s" / "test" / "2.png", noise(1))
    images = read(tmp_path / "s", "file,label\ntrain/1.png,a\ntrain/2.png,b\n")
    assert images.table.label.fillna("none").tolist() == ["none", "a"]
    assert "test/2.png" in images.notices[0]


def test_columns_can_be_mapped_and_names_are_left_out(folder):
    text = "Bild,Who,Stage,Patient Name,DOB\n" + "".join(f"{n},p{n},2,Ann Lee,1950-01-01\n" for n in NAMES)
    images = read(folder, text, patient="who", columns={"Stage": "label"})
    assert list(images.table.columns) == ["file", "patient", "label"]
    with pytest.raises(InputError, match="no column 'mrn'.*Bild, Who"):
        open_images(folder, patient="mrn")


def test_two_tables_need_a_choice(folder):
    (folder / "other.xlsx").write_text("")
    with pytest.raises(InputError, match="several tables: other.xlsx and table.csv"):
        read(folder, "file\nim0.png")


@pytest.mark.parametrize(
    ("pattern", "patients"),
    [
        ("{patient}_*", ["01", "02"]),
        ("{patient}/*", ["v1", "v2"]),
        ("{patient}/**", ["x", "x"]),
        ("*_{patient}", ["l", "r"]),
    ],
)
def test_patient_patterns(tmp_path, pattern, patients):
    save(tmp_path / "s" / "x" / "v1" / "01_l.png", noise(0))
    save(tmp_path / "s" / "x" / "v2" / "02_r.png", noise(1))
    table = open_images(tmp_path / "s", patient_pattern=pattern).table
    assert table.patient.tolist() == patients
    assert "label" not in table  # A folder for each patient is no class.


def test_the_users_word_does_not_overrule_a_patient_column(folder):
    images = read(folder, "file,patient\nim0,a\nim1,a\nim2,b\nim3,\n", one_per_patient=True)
    assert images.accounting().patients == 3


def test_dicom_headers_become_columns_and_the_id_a_pseudonym(tmp_path):
    tags = {
        "PatientID": "MRN-4711",
        "PatientName": "Lee^Ann",
        "PatientBirthDate": "19600615",
        "PatientSex": "F",
    }
    tags |= {
        "StudyDate": "20250614",
        "Manufacturer": "Acme",
        "ManufacturerModelName": "X1",
        "ViewPosition": "AP",
    }
    for number, name in enumerate("ab"):
        dicom(tmp_path / name / "IM0001", noise(number), "RGB", InstitutionName="North", **tags)
    first, second = (open_images(tmp_path / name) for name in "ab")
    row = first.table.iloc[0].to_dict()
    assert row.pop("patient") == second.table.patient[0] != "MRN-4711"
    assert row == {
        **{"file": "IM0001", "date": pd.Timestamp("2025-06-14"), "age": 64, "sex": "F"},
        **{"manufacturer": "Acme", "model": "X1", "institution": "North", "view": "AP"},
    }
    typed = read(tmp_path / "b", "file,patient\nIM0001,MRN-4711\n")
    assert typed.patient_keys()[0] == first.patient_keys()[0]


def test_exports_cannot_run_as_formulas():
    table = pd.DataFrame({"=a": ["=1+1", "+1", " @x", "-2+3", "\tx", "a=b"], "n": [-1.5] * 6})
    header, *rows = csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig")))
    assert header == ["'=a", "n"]
    assert [row[0] for row in rows] == ["'=1+1", "'+1", "' @x", "'-2+3", "'\tx", "a=b"]
    assert rows[0][1] == "-1.5"


def test_a_merged_cell_holds_for_all_its_rows(folder):
    book = openpyxl.Workbook()
    for row in [("file", "patient"), *zip(NAMES, ["a", None, "b", None], strict=True)]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(folder / "table.xlsx")
    assert open_images(folder).table.patient.tolist() == list("aabb")


def test_a_folder_for_each_person_is_no_class(tmp_path):
    for number in range(8):
        save(tmp_path / "s" / f"Name {number}" / "a.png", noise(number))
    assert "label" not in open_images(tmp_path / "s", one_per_patient=True).table


def test_rows_for_images_that_were_never_handed_in_are_no_loss(tmp_path):
    folder = folder_of(tmp_path / "a", 40, site=["North", "South"] * 20)
    for path in sorted(folder.glob("*.png"))[3::2]:
        path.unlink()
    images = open_images(folder)
    assert [images.where({"site": [site]}).accounting().lost_share for site in ("North", "South")] == [0, 0]


def test_possessive_headers_are_recognised_or_dropped(tmp_path):
    headers = {
        "Patient's Name": "A^B",
        "Patient\u2019s Birth Date": 19000101,
        "Referring Physician's Name": "C",
    }
    folder = folder_of(tmp_path / "a", 4, **headers, **{"Patient's Sex": "female", "Patient's Age": "040Y"})
    assert open_images(folder).table.iloc[0, 2:].to_dict() == {"sex": "F", "age": 40}
