"""An identifier is planted wherever one can enter. No lasting output may hold it."""

import re
import shutil
import sys
import zipfile

import duckdb
import numpy as np
import pandas as pd
import pytest
from PIL import Image, PngImagePlugin
from pydicom import Dataset

from shiftwatch.core import cli
from shiftwatch.core.cases.privacy import private_rows
from tests import studies
from tests.builders import dicom, everything_in, noise, pdf_text, save
from tests.core.networks.builders import write_onnx

MARK = studies.MARK
BIRTH_YEAR = "1887"
DEVICE = ["--manufacturer=A", "--device=B", "--model-version=1", "--identifier=C", "--purpose=D"]


def write_image(path, number, level):
    pixels, secret = noise([level, number], level), f"{MARK}-inside-{number}"
    if number % 3 == 0:
        exif = Image.Exif()
        exif[0x010E] = secret
        return save(path.with_suffix(".jpg"), pixels, exif=exif, comment=secret)
    if number % 3 == 1:
        text = PngImagePlugin.PngInfo()
        text.add_text("Patient", secret)
        return save(path.with_suffix(".png"), pixels, pnginfo=text)
    nested = Dataset()
    nested.add_new(0x00091001, "LO", secret)
    tags = {"PatientID": secret, "PatientName": secret, "ImagePresentationComments": secret}
    dicom(path.with_suffix(".dcm"), pixels, "RGB", ReferencedImageSequence=[nested], **tags)
    return path.with_suffix(".dcm")


def write_export(folder, patients, level, each=1):
    """Most labels are classes, and a few are free text. One site's name is a patient's."""
    rows = []
    for number in range(patients * each):
        who = f"{MARK}{level}x{number // each}"
        (folder / who).mkdir(parents=True, exist_ok=True)
        path = write_image(folder / who / f"{who}_{number}", number, level)
        rows.append(
            {
                "file": path.relative_to(folder).as_posix(),
                "Patient ID": who,
                "Patient's Name": f"{who}^A",
                "Patient's Birth Date": f"{BIRTH_YEAR}01{number % 28 + 1:02}",
                "pat_name": f"Mx {who}",
                "Next of kin": f"{MARK} family {level} {number // each // 2}",
                "Patient's Sex": "FM"[number // each // 2 % 2],
                "site": f"home of {who}" if number == 7 else ("North", "South")[number % 5 < 2],
                "diagnosis": f"seen with {who}" if number in (3, 4) else ("no", "yes")[number % 2],
                "score": (0.2, 0.8)[number % 2],
                "date": "2025-03-14",
            }
        )
    (folder / f"{MARK}-broken.png").write_bytes(b"\x89PNG")
    pd.DataFrame(rows).to_csv(folder / f"{MARK}-table.csv", index=False)
    return folder


def history_text(workspace):
    """DuckDB compresses text, so its file's bytes would hide it."""
    with duckdb.connect(workspace / "history.duckdb", read_only=True) as connection:
        tables = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
        cells = [cell for name in tables for row in connection.table(name).fetchall() for cell in row]
    return " ".join(pdf_text(cell) if str(cell).startswith("b'%PDF") else str(cell) for cell in cells)


def found_in(text):
    """Each with the text around it. As part of the pattern, that would make the search sixty times slower."""
    found = re.finditer(rf"{MARK}|\b{BIRTH_YEAR}-?01", text, re.IGNORECASE)
    return [text[max(each.start() - 60, 0) : each.end() + 30] for each in found]


def test_no_command_leaves_an_identifier_behind(tmp_path, workspace, pacs, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    used = set()

    def run(command, *arguments, status=0, pdf=False):
        used.add(command)
        extra = ["--pdf", f"{len(list(tmp_path.glob('*.pdf')))}.pdf"] if pdf else []
        monkeypatch.setattr(sys, "argv", ["shiftwatch", command, *map(str, arguments), *extra])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.out

    reference = shutil.make_archive("reference", "zip", write_export(tmp_path / "reference", 44, 100))
    field = write_export(tmp_path / "inbox" / "march", 24, 170)
    alone = write_export(tmp_path / "inbox" / f"{MARK} Jones", 1, 60, each=8)
    run("inspect", reference)
    run("add", reference, "--name", "Reference")
    run("add", field, "--name", "Field")
    run("add", alone)
    pacs.store(each for number in range(3) for each in studies.answered(studies.image(number), 0.7))
    run("pull", "--into=Pulled", "--since=2025-03-01", "--until=2025-03-31", *studies.ITEM_OPTIONS)
    run("rename", alone.name, f"{MARK} Smith")
    run("split", "Field")
    run("subset", "Field", "One", "--where", f"patient={MARK}170x1")
    run("subset", "Field", f"{MARK} kin", "--where", f"next_of_kin={MARK} family 170 1")
    copies = b"".join(path.read_bytes() for path in workspace.rglob(f"{MARK}*_*") if path.is_file())
    assert len(copies) > 44 * 500 and f"{MARK}-inside".encode() not in copies

    free_text = [f"--unknown=seen with {MARK}{level}x{n}" for level in (100, 170) for n in (3, 4)]
    run(
        "add-model", write_onnx(tmp_path / "model.onnx", ["logits"], size=32), "--classes=no,yes", "--size=32"
    )
    run("stand-in", "Reference", "--epochs=1")
    run("test", "Reference", "Field", pdf=True)
    run("test", "Reference", f"{MARK} Smith", pdf=True)
    run("subgroups", "Reference", "Field", status=2)
    run("subgroups", "Reference", "Field", *free_text, pdf=True)
    run("subgroups", "Reference", f"{MARK} kin", "--by=site,sex", *free_text, pdf=True)
    run(
        "subgroups",
        "Reference",
        "--positive=yes",
        *(f.replace("unknown", "positive") for f in free_text),
        pdf=True,
    )
    for column in ("pat_name", "next_of_kin", "Patient's Birth Date"):
        run("subgroups", "Reference", "--by", column, *free_text, status=2)
    run("triage", "Reference", f"{MARK} Smith", pdf=True)
    run("attention", "Reference", f"{MARK} Smith", "--model=Stand-in for Reference", pdf=True)
    run("csg", "Reference", "--corruption=blur=1", pdf=True)
    run("csg", "Reference", "Field", "--study=deployment", pdf=True)
    run("power", "Reference", "--mix=Field", "--size=6", "--repeats=10", pdf=True)
    run("power", "Reference", f"--subgroup=site=home of {MARK}100x7", "--size=6", "--repeats=10", status=2)
    run("plan", "Plan", "Reference", *DEVICE, "--subgroup=next_of_kin", status=2)
    run("plan", "Plan", "Reference", *DEVICE, "--subgroup=site", "--claim=sensitivity=0.7", *free_text)
    run("monitor", "Plan", tmp_path / "inbox")
    cases = pd.read_csv(field / f"{MARK}-table.csv")[["file", "Patient ID", "score", "date"]]
    cases.assign(**{"Accession Number": MARK + "-acc-" + cases.index.astype(str)}).to_csv(
        "results.csv", index=False
    )
    pd.read_csv("results.csv")[["Accession Number"]].assign(label=["no", "yes"] * 12).to_csv(
        f"{MARK}.csv", index=False
    )
    run("add", "results.csv")
    run("incident", "Plan", "A complaint", "--day=2025-03-20")
    added = re.search(r'"import": "(\w+)"', run("labels", "results", f"{MARK}.csv", "--json"))[1]
    run("subgroups", "results", pdf=True)
    run("test", "Reference", "results", pdf=True)
    run("withdraw", added, "--reason=A trial")
    run("table", "results", "results.csv", f"{MARK}.csv")
    run("versions", "results", "results", "--new-threshold=0.9", "--cases=flips.csv", pdf=True)
    run("audit", "Field", f"--focus=site=home of {MARK}170x7", *free_text, status=2)
    for words in (
        ["versions", "Field", "Field", "--new-threshold=0.9", "--audit=10", *free_text],
        ["audit", "Plan", "--size=12"],
    ):
        drawn = re.search(r'"audit": "(\w+)"', run(*words, "--worklist=work.csv", "--json"))[1]
        pd.read_csv("work.csv").assign(Grade="yes").to_csv(f"{MARK}-graded.csv", index=False)
        run("grade", drawn, f"{MARK}-graded.csv", "--finish", pdf=True)
    run("finding", re.search(r'"id": "(\w+)"', run("findings", "--json"))[1], "--owner=Reviewer")
    assert "Sensitivity" in run("report", "Plan", pdf=True) + pdf_text(max(tmp_path.glob("??.pdf")))
    run("approve")
    run("people", "reviewer@example.org", "--role=viewer")
    run("notices", status=2)
    run("retire", "Plan", "--reason=A trial")
    for command in ("plans", "models", "history", "verify"):
        assert not found_in(run(command))

    while names := re.findall(r'"id": "(\w+)"', run("sets", "--json")):
        run("delete", names[0])
    run("backup", "backup.zip")
    assert {each.__name__.replace("_", "-") for group in cli.COMMANDS.values() for each in group} - used == {
        "example",  # These three take nothing from a patient.
        "weights",
        "restore",
    }
    assert not found_in(history_text(workspace))
    assert not [found for pdf in tmp_path.glob("*.pdf") for found in found_in(pdf_text(pdf))]
    assert not found_in(everything_in(workspace).decode("latin-1")) and not list(workspace.rglob(f"*{MARK}*"))
    with zipfile.ZipFile("backup.zip") as backup:
        assert not found_in(
            " ".join(name + backup.read(name).decode("latin-1") for name in backup.namelist())
        )


def test_a_value_is_private_by_how_few_patients_have_it():
    patients = np.arange(26)
    sites = pd.Series(["North"] * 20 + ["South"] * 3 + ["Mrs Example", "yes", None])
    assert sites[private_rows(sites, patients)].tolist() == ["Mrs Example"]
    surnames = pd.Series([f"Family {number // 2}" for number in patients])
    assert private_rows(surnames, patients).all()
    assert private_rows(pd.Series(["North"] * 26), np.zeros(26)).all()
