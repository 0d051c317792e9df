import numpy as np
import pandas as pd
import pytest
from pydicom.sr.codedict import codes

from shiftwatch.core import InputError, open_images, open_results, subgroup_performance
from shiftwatch.core.cases.report_items import likely_meanings
from tests.studies import (
    ITEMS,
    as_bytes,
    code_item,
    container,
    export,
    image,
    new_uid,
    number_item,
    plain_report,
    report,
    text_item,
)

SCORES = [{"Effusion": 0.9, "Mass": 0.2}, {"Effusion": 0.1, "Mass": 0.7}]
EXPECTED = {"score_effusion": [0.9, 0.1], "score_mass": [0.2, 0.7]}


def read(folder, items, *objects):
    return open_images(export(folder / "set", objects), items=items)


def test_a_measurement_report_gives_scores_decisions_and_the_version(tmp_path):
    images = [image(0), image(1)]
    found = read(tmp_path, None, *images, *map(report, images, SCORES))
    assert {item.name: meaning for item, meaning in likely_meanings(found.report_items)} == ITEMS
    assert "score" not in str(list(found.table)) and "until you say" in found.notices[0]
    pd.DataFrame({"Accession": ["zqmark0", "zqmark1"], "label": ["Effusion", "Mass"]}).to_csv(
        tmp_path / "set" / "t.csv", index=False
    )
    found = open_images(tmp_path / "set", items=ITEMS)
    assert found.table.filter(regex="^(score|result|version)").to_dict("list") == EXPECTED | {
        "result_effusion": ["Present", "Absent"],
        "result_mass": ["Absent", "Present"],
        "version": ["1.0", "1.0"],
    }
    judged = subgroup_performance(found, by="sex")
    assert set(judged["condition"]) == {"effusion", "mass"}


@pytest.mark.parametrize(
    ("items", "content"),
    [
        (
            {"Effusion score": "score", "Mass score": "score"},
            lambda scores: [number_item(f"{name} score", value) for name, value in scores.items()],
        ),
        (
            {"Finding": "condition", "Certainty": "score"},
            lambda scores: [
                code_item("Finding", name, number_item("Certainty", 100 * value, codes.UCUM.Percent))
                for name, value in scores.items()
            ],
        ),
        (
            {"Finding": "condition", "99TEST:SCORE": "score"},
            lambda scores: [
                each
                for name, value in scores.items()
                for each in (code_item("Finding", name), number_item("Score", value))
            ],
        ),
        (
            {"Finding": "condition", "Score": "score"},
            lambda scores: [
                *(
                    container("Group", number_item("Score", value), code_item("Finding", name))
                    for name, value in scores.items()
                ),
                container("Quality", number_item("Score", 1.0)),
            ],
        ),
        (
            {"heading": "condition", "score": "score"},
            lambda scores: [container(name, number_item("Score", value)) for name, value in scores.items()],
        ),
    ],
    ids=["an item each", "below", "in turn", "groups", "headings"],
)
def test_plain_content_trees_give_the_same_scores(tmp_path, items, content):
    images = [image(0), image(1)]
    found = read(
        tmp_path,
        items,
        *images,
        *(plain_report(each, *content(own)) for each, own in zip(images, SCORES, strict=True)),
    )
    pd.testing.assert_frame_equal(found.table.filter(like="score"), pd.DataFrame(EXPECTED))


def test_a_device_that_names_only_what_it_finds(tmp_path):
    a, b, c = map(image, range(3))
    reports = [
        plain_report(a, code_item("Finding", "Mass"), code_item("Finding", "Effusion")),
        plain_report(b),
        plain_report(c, number_item("Dose", 3), Manufacturer="Scanners"),
    ]
    found = read(tmp_path, {"Finding": "found"}, a, b, c, *reports)
    assert found.table["result"].fillna("").tolist() == ["Effusion|Mass", "No finding", ""]


def test_of_several_reports_the_latest_on_each_image_counts(tmp_path):
    left, right, corrected = image(0), image(0, name="right"), image(1)

    def written(source, score, time, **options):
        dataset = report(source, {"Effusion": score}, name=time, **options)
        dataset.ContentDate, dataset.ContentTime = "20250314", time
        return dataset

    first = written(corrected, 0.9, "10")
    second = written(corrected, 0.2, "10", previous_versions=[first], version="1.1")
    second.SOPInstanceUID = new_uid("second")
    reports = [written(left, 0.8, "10"), written(left, 0.3, "12"), written(right, 0.4, "11"), second, first]
    cases = read(tmp_path, ITEMS, left, right, corrected, *reports).by_case().table
    assert cases[["score", "result", "version"]].values.tolist() == [
        [0.4, "Absent", "1.0"],
        [0.2, "Absent", "1.1"],
    ]


def test_a_report_finds_its_images_from_a_study_of_its_own(tmp_path):
    images = list(map(image, range(4)))
    reports = [report(each, {"Effusion": n / 10}) for n, each in enumerate(images)]
    for number, each in enumerate(reports[:2]):
        each.StudyInstanceUID = new_uid("own", number)
    reports[1].AccessionNumber = reports[2].PatientID = ""
    reports[0].CurrentRequestedProcedureEvidenceSequence = []
    found = read(tmp_path, ITEMS, *images[:3], *reports)
    assert found.table["score"].tolist() == [0, 0.1, 0.2]
    assert found.accounting().skipped == {"report without its images": 1, "structured report": 3}
    every = open_results(tmp_path / "set", items=ITEMS)
    assert every.table["score"].tolist() == [0, 0.1, 0.2, 0.3] and every.accounting().patients == 4


def test_a_report_that_is_cut_short_or_gives_no_number_is_no_result(tmp_path):
    a, b, c = map(image, range(3))
    failed = number_item("Score", 0.5)
    failed.MeasuredValueSequence = []
    export(tmp_path / "set", [a, b, c, plain_report(a, number_item("Score", 0.5)), plain_report(b, failed)])
    (tmp_path / "set" / "cut").write_bytes(
        as_bytes(plain_report(c, number_item("Score", 0.123), number_item("Score", 0.9)))[:-150]
    )
    found = open_images(tmp_path / "set", items={"Score": "score"})
    np.testing.assert_array_equal(found.table["score"], [0.5, np.nan, np.nan])
    assert found.accounting().skipped["unreadable"] == 1


def test_of_free_text_only_a_versions_number_is_kept(tmp_path):
    content = [
        text_item("Model version", "Mrs Example 2.10.1 of 19600615"),
        text_item("Note version", "Mrs Example"),
    ]
    found = read(tmp_path, None, own := image(0), plain_report(own, *content))
    assert [item.values for item in found.report_items if item.name == "Model version"] == [["2.10.1"]]
    assert "Example" not in str(found.report_items)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"Probabilty": "score"}, "item 'Probabilty'. They hold .*'Probability'"),
        ({"Assessment": "score"}, "holds Present, and a score is a number"),
        (
            {"Probability": "chance"},
            "can be the condition, score, decision, found|version or device, not 'chance'",
        ),
        ({"Finding": "condition"}, "Choose an item as the score or the decision too"),
    ],
)
def test_a_slip_in_the_items_is_named(tmp_path, items, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, items, own := image(0), report(own, {"Effusion": 0.9}))


def test_only_the_devices_own_reports_count(tmp_path):
    a, b = image(0), image(1)
    reading = {"name": "reading", "Manufacturer": "Workstations", "ContentTime": "23"}
    own = plain_report(a, number_item("Score", 0.1), ManufacturerModelName="Reader 1.0")
    others = [plain_report(each, number_item("Score", 0.9), **reading) for each in (a, b)]
    with pytest.raises(
        InputError, match="several programs .*'Written by Devices Reader' and 'Written by Workstations'"
    ):
        read(tmp_path, {"Score": "score"}, a, b, own, *others)
    found = open_images(tmp_path / "set", items={"Score": "score", "Written by Devices Reader": "device"})
    np.testing.assert_array_equal(found.table["score"], [0.1, np.nan])
    assert "not taken for the device's: 'Written by Workstations'" in found.notices[-1]


def test_a_failed_analysis_and_an_absent_finding_are_no_findings(tmp_path):
    images = list(map(image, range(4)))
    content = [
        [code_item("Finding", "Mass")],
        [code_item("Summary of Detections", "Failed")],
        [
            code_item("Finding", "Mass", code_item("Finding context", "Known absent")),
            code_item("Finding", "Effusion"),
        ],
        [code_item("Summary of Detections", "Succeeded")],
    ]
    found = read(
        tmp_path,
        {"Finding": "found"},
        *images,
        *(plain_report(each, *own) for each, own in zip(images, content, strict=True)),
    )
    assert found.table["result"].fillna("").tolist() == ["Mass", "", "Effusion", "No finding"]


@pytest.mark.parametrize(("later", "sides"), [("120000", ("Left", "Right")), ("100001", ("Both", "Both"))])
def test_a_report_for_each_side_is_no_second_run(tmp_path, later, sides):
    own, reports = image(0), []
    for number, (score, time) in enumerate([(0.9, "100000"), (0.1, later)]):
        reports.append(each := report(own, {"Mass": score}, name=str(number)))
        each.ContentDate, each.ContentTime = "20250314", time
        each.ContentSequence.append(code_item("Laterality", sides[number]))
    assert read(tmp_path, ITEMS, own, *reports).table[["score", "result"]].values.tolist() == [
        [0.9, "Present"]
    ]


@pytest.mark.parametrize(
    "versions", [("1.0", "R2026b"), ("Kit 3.6.7 Model 1.0", "Kit 3.6.7 Model 2.0"), ("spring", "autumn")]
)
def test_every_change_of_version_shows(tmp_path, versions):
    images = [image(0), image(1)]
    found = read(
        tmp_path,
        ITEMS,
        *images,
        *(report(each, {"Mass": 0.1}, own) for each, own in zip(images, versions, strict=True)),
    )
    assert found.table["version"].nunique() == 2


def test_a_one_word_text_is_an_answer_and_a_code_that_names_the_patient_is_dropped(tmp_path):
    own = image(0, PatientName="Example^Ann")
    content = [
        text_item("Result", "POSITIVE"),
        container("Results for Ann Example", number_item("Patient number", 4711)),
        code_item("Case", own.PatientID),
    ]
    found = read(tmp_path, {"Result": "decision"}, own, plain_report(own, *content))
    assert [item.name for item in found.report_items] == ["Result", "Written by Devices"]
    assert found.table["result"].tolist() == ["POSITIVE"]
