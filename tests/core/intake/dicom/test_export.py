import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from shiftwatch.core import open_images, shift_test
from shiftwatch.core.intake.label_matching import match_labels
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from tests.builders import everything_in
from tests.studies import (
    ITEMS,
    MARK,
    MARK_UID,
    answered,
    capture,
    export,
    image,
    new_uid,
    other,
    plain_report,
)

PHOTOGRAPH = {"sop_class": uid.SecondaryCaptureImageStorage, "Modality": "XC", "ImageType": None}


def test_a_devices_captures_change_no_shift_test(data, tmp_path, warm):
    table = (
        pd.read_csv(data / "nih-chest" / "labels.csv").drop_duplicates("patient").sample(160, random_state=0)
    )
    chests = [
        image(n, np.asarray(Image.open(data / "nih-chest" / file).convert("L")))
        for n, file in enumerate(table.file)
    ]
    before = open_images(export(tmp_path / "before", chests[:80]))
    plain = open_images(export(tmp_path / "plain", chests[80:]))
    after = open_images(export(tmp_path / "after", [*chests[80:], *map(capture, chests[80:])]))
    assert (len(after), after.accounting().skipped, after.fingerprint) == (
        80,
        {"secondary capture": 80},
        plain.fingerprint,
    )
    assert shift_test(before, after).pvalue == shift_test(before, plain).pvalue


def test_all_that_stands_beside_an_image_is_named_and_none_is_lost(tmp_path):
    own = image(1, PatientID="1")
    beside = [
        capture(own),
        image(1, name="scout", like=own, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        image(1, name="raw", like=own, sop_class=uid.DigitalXRayImageStorageForProcessing),
        image(1, name="mask", like=own, sop_class=uid.SegmentationStorage),
        plain_report(own),
        other(1, uid.GrayscaleSoftcopyPresentationStateStorage, "state", own),
        other(
            1, uid.KeyObjectSelectionDocumentStorage, "key", own, ValueType="CONTAINER", ContentSequence=[]
        ),
        other(1, uid.EncapsulatedPDFStorage, "pdf", own),
    ]
    export(tmp_path / "set", [own, *beside])
    index = Path(pydicom.__file__).parent / "data" / "test_files" / "dicomdirtests" / "DICOMDIR"
    shutil.copy(index, tmp_path / "set")
    shutil.copy(index, tmp_path / "set" / "DICOMDIR (1)")
    counts = open_images(tmp_path / "set").accounting()
    assert (counts.used, counts.lost) == (1, 0)
    assert counts.skipped == {
        "DICOM directory": 2,
        **dict.fromkeys(["secondary capture", "localiser", "image for processing", "derived picture"], 1),
        **dict.fromkeys(
            ["structured report", "presentation state", "key object selection", "other DICOM object"], 1
        ),
    }


def test_a_cameras_captures_are_images_and_a_devices_are_not(tmp_path):
    photographs = [image(number, name=eye, **PHOTOGRAPH) for number in range(3) for eye in "LR"]
    assert len(open_images(export(tmp_path / "alone", photographs))) == 6
    scans = [image(number) for number in range(10, 13)]
    overlays = [*map(capture, photographs[::2]), *map(capture, scans)]
    mixed = open_images(export(tmp_path / "mixed", [*photographs, *scans[1:], *overlays]))
    assert (len(mixed), mixed.accounting().skipped) == (8, {"secondary capture": 6})


def test_a_capture_never_stands_in_for_an_image_that_is_cut_short(tmp_path):
    export(tmp_path / "set", [own := image(1), capture(own), image(2)])
    path = tmp_path / "set" / "ST00000" / "IM00000"
    path.write_bytes(path.read_bytes()[:-500])
    images = open_images(tmp_path / "set")
    assert images.accounting().skipped == {"secondary capture": 1, "unreadable": 1}
    assert images.skipped_rows["date"].tolist() == [pd.Timestamp("2025-03-14")]


def test_the_accession_number_or_else_the_study_is_the_case(tmp_path):
    def cases(name, *objects):
        return pd.factorize(open_images(export(tmp_path / name, objects)).table["case"])[0].tolist()

    assert cases("two studies", image(1), image(1, name="b", StudyInstanceUID=new_uid(9)), image(2)) == [
        0,
        0,
        1,
    ]
    assert cases("none", *(image(n // 2, name=str(n), AccessionNumber="") for n in range(4))) == [0, 0, 1, 1]
    assert cases("placeholder", *(image(n, AccessionNumber="0") for n in range(3))) == [0, 1, 2]
    visits = (image(n, AccessionNumber="X", PatientID="1", StudyDate=f"20250{n}01") for n in (1, 5))
    assert cases("months apart", *visits) == [0, 1]


def test_a_scanner_update_is_named_as_the_cause(tmp_path):
    def study(number, version, gain):
        pixels = (image(number).pixel_array * gain).astype(np.uint8)
        return image(
            number, pixels, SoftwareVersions=[version, "db 4"], BodyPartExamined="CHEST", ImageLaterality="U"
        )

    before = open_images(export(tmp_path / "a", [study(n, "3.1", 1) for n in range(40)]))
    after = open_images(
        export(tmp_path / "b", [study(n, *(("3.1", 1), ("3.2", 0.6))[n % 2]) for n in range(40, 80)])
    )
    assert before.table.loc[
        0, ["station", "software_version", "laterality", "body_part", "image_type"]
    ].tolist() == [
        "XR1",
        "3.1\\db 4",
        "U",
        "CHEST",
        "ORIGINAL\\PRIMARY",
    ]
    causes = shift_test(before, after).explanation.causes
    assert any("software version '3.2" in cause.sentence + cause.where for cause in causes)


def test_issuer_and_id_together_make_a_patient(tmp_path):
    def patients(name, *issuers):
        objects = [
            image(f"{name}{n}", PatientID="1001", IssuerOfPatientID=issuer)
            for n, issuer in enumerate(issuers)
        ]
        return open_images(export(tmp_path / name, objects)).patient_keys().tolist()

    [north], [south], [unnamed] = patients("a", "North"), patients("b", "South"), patients("c", "")
    assert patients("d", "SOUTH", "North") == [south, north] != [north, north]
    # As a table gives the ID, and as a set holds it that was stored without issuers.
    assert north == unnamed == open_images(tmp_path / "a").home.pseudonyms(["1001"])[0]


def test_tables_find_their_cases_by_accession_number(tmp_path, opened):
    objects = [image(n // 2, name=str(n), AccessionNumber=f"00{n // 2 + 7}") for n in range(6)]
    export(tmp_path / "set", objects)
    truth = pd.DataFrame(
        {
            "Accession Number": [7, 8, 99],
            "MRN": [f"{MARK}-id-{n}" for n in range(3)],
            "label": ["yes", "no", "no"],
        }
    )
    match = match_labels({"set": open_images(tmp_path / "set")}, source_of_tables(opened.home, [truth]), {})
    assert (match.additions["set"]["label"].tolist(), match.unmatched) == (["yes", "yes", "no", "no"], ["99"])
    truth.to_csv(tmp_path / "set" / "truth.csv", index=False)
    assert open_images(tmp_path / "set").table["label"].fillna("").tolist() == [
        "yes",
        "yes",
        "no",
        "no",
        "",
        "",
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_copies_keep_the_links_and_nothing_that_names_anyone(tmp_path, opened, sets):
    folder = export(tmp_path / "set", [each for n in range(3) for each in answered(image(n), n / 2)])
    stored = add_path(opened, Path(shutil.make_archive(folder, "zip", folder)), Reading(items=ITEMS))
    pd.testing.assert_frame_equal(sets.open(stored).table, open_images(folder, items=ITEMS).table)
    kept = everything_in(sets.folder(stored))
    assert MARK.encode() not in kept and MARK_UID.encode() not in kept
    assert len(list(filter(Path.is_file, (sets.folder(stored) / "files").rglob("*")))) == 3


def test_an_image_that_was_sent_again_is_a_duplicate(tmp_path):
    counts = open_images(
        export(tmp_path / "set", [image(0), image(0, ImageComments="Sent again")])
    ).accounting()
    assert (counts.used, counts.skipped) == (1, {"duplicate": 1})
