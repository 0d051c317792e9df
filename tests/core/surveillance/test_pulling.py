import itertools
import subprocess
import zipfile
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from pydicom import uid

from shiftwatch.core import InputError, open_images, open_results
from shiftwatch.core.cases.image_set import images_of
from shiftwatch.core.files import now
from shiftwatch.core.intake.pacs.query import Query
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import withdraw
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.ledger import totals_of
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.pulling import pull_for_plan, pull_set
from shiftwatch.core.surveillance.source import PlanSource
from shiftwatch.core.surveillance.sources import save_source
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.terms import Terms
from tests import forked
from tests.builders import COMMAND, everything_in, pdf_text, shiftwatch, until
from tests.core.surveillance.builders import DEVICE, plan_on_results
from tests.core.test_privacy import history_text
from tests.pacs import PASSWORD
from tests.studies import (
    ITEM_OPTIONS,
    ITEMS,
    MARK,
    MARK_UID,
    answered,
    capture,
    chest_studies,
    code_item,
    export,
    image,
    new_uid,
    number_item,
    other,
    plain_report,
)

MARCH = Query(date(2025, 3, 1), date(2025, 3, 31))
SCORE = {"Score": "score"}


def scored(numbers, score=0.2, **tags):
    """The studies' images, and their reports."""
    images = [image(number, **tags) for number in numbers]
    return images, [
        plain_report(each, number_item("Score", score + n / 1000)) for n, each in enumerate(images)
    ]


def contents(cases):
    table = cases.table.drop(columns="file", errors="ignore").assign(picture=cases.records["picture"])
    return table.sort_values("picture", ignore_index=True).sort_index(axis=1)


def assert_same(pulled, read):
    pd.testing.assert_frame_equal(contents(pulled), contents(read))
    assert pulled.accounting() == read.accounting()


def plan_with(workspace, folder, query):
    plan = plan_on_results(workspace, folder)
    save_source(workspace, status_of(workspace, plan.id), PlanSource(query, items=SCORE))
    return plan


def test_one_cron_line_takes_a_year_from_the_pacs_to_an_alarm(data, pacs, tmp_path, workspace, warm):
    days = [
        *pd.date_range("2024-12-01", "2024-12-31", periods=120),
        *pd.date_range("2025-01-01", "2025-12-31", periods=300),
    ]
    pacs.store(itertools.chain(*chest_studies(data, days, failing_from=pd.Timestamp("2025-09-01"))))
    said = shiftwatch(
        "pull", "--into=Start", "--since=2024-12-01", "--until=2024-12-31", "--sample=0.5", *ITEM_OPTIONS
    )
    device = ["--manufacturer=A", "--device=B", "--model-version=1.0", "--identifier=C", "--purpose=D"]
    shiftwatch("plan", "Chest", "Start", *device, "--effort=quick")
    line = (
        f"{COMMAND} pull Chest --since 2025-01-01 --until 2025-12-31 --sample 0.5 --fail-on-shift >>log 2>&1"
    )
    assert subprocess.run(["sh", "-c", line], cwd=tmp_path).returncode == 3
    looks = shiftwatch("history", "--json")[::-1]
    assert [each["level"] == "alarm" for each in looks[:8]] == [False] * 8 and looks[-1]["level"] == "alarm"
    log = (tmp_path / "log").read_text()
    assert len(looks) == 12 and "The device flags more cases" in log and "nanobind" not in log

    assert "0 new" in shiftwatch("pull", "Chest", "--fail-on-shift").stdout
    [plan] = shiftwatch("plans", "--json")
    assert (plan["level"], plan["received"], plan["counted"]) == ("alarm", 300, 300)
    shiftwatch("report", "Chest", "--start=2025-01-01", "--pdf", tmp_path / "year.pdf")
    shiftwatch("report", looks[-1]["run"], "--pdf", tmp_path / "look.pdf")
    shiftwatch("audit", "Chest", "--size=10", "--worklist", tmp_path / "work.csv")
    assert pd.read_csv(tmp_path / "work.csv")["Accession number"].str.startswith(MARK).all()
    shiftwatch("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        backed_up = b"".join(name.encode() + backup.read(name) for name in backup.namelist())
    printed = [log, said.stdout, said.stderr, *map(pdf_text, tmp_path.glob("*.pdf")), history_text(workspace)]
    everything = " ".join(printed).encode() + backed_up + everything_in(workspace)
    assert not [each for each in (MARK, MARK_UID, "19600615", PASSWORD) if each.encode() in everything]


def test_the_pulled_set_equals_the_export_read_from_a_folder(pacs, tmp_path, opened, sets):
    deep = image(5, image(5).pixel_array.astype(np.uint16) * 9, PatientID="1", IssuerOfPatientID="South")
    deep.compress(uid.JPEG2000Lossless, generate_instance_uid=False)
    cut = image(6)
    cut.PixelData = cut.PixelData[:100]
    objects = [
        *(each for n in range(3) for each in answered(image(n), n / 2)),
        image(
            0, name="lateral", ViewPosition="LL", SpecificCharacterSet="ISO_IR 100", InstitutionName="Zürich"
        ),
        other(0, uid.GrayscaleSoftcopyPresentationStateStorage, "state"),
        image(3, sop_class=uid.SecondaryCaptureImageStorage, PatientID="1", IssuerOfPatientID="North"),
        image(4, np.zeros((8, 8), np.uint8)),
        *(deep, cut, capture(image(7))),
    ]
    pacs.store(objects)
    stored = pull_set(opened, "March", MARCH, Reading(items=ITEMS)).stored
    pulled, read = sets.open(stored), open_images(export(tmp_path / "export", objects), items=ITEMS)
    assert_same(pulled, read)
    assert (len(read), read.accounting().patients, read.accounting().lost) == (6, 5, 2)
    for row in range(6):
        np.testing.assert_array_equal(pulled.pixels(row), read.showing([pulled.picture(row)]).pixels(0))
    trail = opened.trail()
    assert pull_set(opened, "March", None, Reading()).tally.new == 0 and opened.trail() == trail
    assert verify(opened).problems == []
    sets.delete(stored)
    assert not list(opened.home.path.rglob("*.dcm"))


def test_a_sample_has_every_result_and_the_same_images_for_one_seed(pacs, faulty, tmp_path, opened, sets):
    images, reports = scored(range(30))
    pacs.store(objects := [*images, *reports[1:]])

    def pulled(name, **query):
        return sets.open(pull_set(opened, name, replace(MARCH, **query), Reading(items=SCORE)).stored)

    some = pulled("a", sample=0.4)
    fetched = sum("/instances/" in path for path in faulty.requests)
    assert_same(some, open_results(export(tmp_path / "export", objects), items=SCORE))
    assert (len(some), some.table["score"].count()) == (30, 29) and 5 < len(
        images_of(some)
    ) == fetched - 29 < 20
    [listed] = shiftwatch("sets", "--json")
    assert (listed["results"], listed["images"]) == (30, fetched - 29)
    assert images_of(pulled("b", sample=0.4)).fingerprint == images_of(some).fingerprint
    assert images_of(pulled("c", sample=0.4, seed=1)).fingerprint != images_of(some).fingerprint


@pytest.mark.parametrize("fault", ["status 500", "no reply", "silence", "half a reply", "an empty reply"])
def test_a_passing_fault_loses_and_doubles_nothing(pacs, faulty, tmp_path, opened, sets, monkeypatch, fault):
    pacs.store(objects := [*itertools.chain(*scored(range(2)))])
    asked = Counter()

    def fails_once(handler):
        asked[handler.path] += 1
        if asked[handler.path] > 1 or (fault == "an empty reply" and "/instances/" not in handler.path):
            return False
        status, content, headers = handler.forwarded()
        return {
            "status 500": lambda: handler.answer(500),
            "no reply": lambda: True,
            "silence": handler.hang,
            "half a reply": lambda: handler.answer(status, content[: len(content) * 9 // 10], headers),
            "an empty reply": lambda: handler.answer(200, b"", headers),
        }[fault]()

    faulty.fault = fails_once
    monkeypatch.setenv("SHIFTWATCH_PACS_TIMEOUT", "1" if fault == "silence" else "60")
    pulled = pull_set(opened, "March", MARCH, Reading(items=SCORE))
    assert_same(sets.open(pulled.whole()), open_images(export(tmp_path / "export", objects), items=SCORE))


def test_a_kill_midway_loses_and_doubles_nothing(pacs, faulty, tmp_path, opened, sets):
    pacs.store(objects := [*itertools.chain(*scored(range(20)))])
    faulty.fault = lambda handler: len(faulty.requests) > 36 and handler.hang()
    words = ["pull", "--into=March", "--since=2025-03-01", "--until=2025-03-31", "--item=Score=score"]
    command = forked.Command(words, stdout=tmp_path / "log", stderr=tmp_path / "log")
    until(lambda: len(faulty.requests) >= 40)
    command.kill()
    command.wait()
    assert MARK.encode() not in everything_in(opened.home.path) and verify(opened).problems == []
    assert not shiftwatch("sets", "--json")[0]["ready"]
    faulty.fault = lambda handler: False
    assert 6 < shiftwatch(*words, "--json")["new"] < 14
    assert_same(sets.open(sets.find("March")), open_images(export(tmp_path / "export", objects), items=SCORE))


def test_a_month_waits_while_the_server_fails_but_not_for_one_study(pacs, faulty, tmp_path, opened):
    march, april = scored(range(25)), scored(range(25, 50), StudyDate="20250402")
    pacs.store(itertools.chain(*march, *april))
    plan = plan_with(opened, tmp_path, Query(MARCH.since, date(2025, 4, 30), sample=0))
    faulty.fault = lambda handler: len(faulty.requests) > 20 and handler.answer(503)
    down = pull_for_plan(opened, plan)
    assert not down.runs and "2025-03 and any later months are not complete" in down.passing_failures[0]
    pacs.store([broken := image(99)])
    faulty.fault = lambda handler: broken.StudyInstanceUID in handler.path and handler.answer(500)
    assert not pull_for_plan(opened, plan).runs
    again = pull_for_plan(opened, plan)
    assert len(again.runs) == 2 and "1 study could not be fetched" in again.passing_failures[0]
    faulty.fault = lambda handler: False
    assert not pull_for_plan(opened, plan).passing_failures
    totals = totals_of(status_of(opened, plan.id).accounts)
    assert (totals["received"], totals["counted"], totals["waiting"]) == (51, 50, 1)


@pytest.mark.parametrize("way", ["pull", "folder"])
def test_reports_that_come_after_their_month_was_counted_are_judged(pacs, tmp_path, opened, way):
    images, reports = scored(range(30), score=0.9)
    plan = plan_with(opened, tmp_path, replace(MARCH, sample=0))

    def hand_in(objects):
        if way == "pull":
            pacs.store(objects)
            return pull_for_plan(opened, plan).runs
        export(tmp_path / "inbox" / "march", objects)
        return monitor_folder(opened, plan, tmp_path / "inbox", Reading()).runs

    assert [run.headline for run in hand_in(images)] == ["More cases get no result"]
    [run] = hand_in([*images, *reports])
    assert (run.title, run.headline) == ("Plan, late results", "The device flags more cases")
    assert "out of date" in status_of(opened, plan.id).findings[0].description
    assert (
        not hand_in([*images, *reports]) and totals_of(status_of(opened, plan.id).accounts)["counted"] == 30
    )


def test_the_present_month_is_fetched_and_waits(pacs, tmp_path, opened, sets):
    today = now().date()
    pacs.store(itertools.chain(*scored(range(2), StudyDate=f"{today:%Y%m%d}")))
    arrivals = pull_for_plan(opened, plan_with(opened, tmp_path, Query(today - timedelta(40))))
    assert not arrivals.runs and f"{today:%Y-%m} is counted from" in arrivals.messages[0]
    assert sets.find(f"Plan, {today:%Y-%m}").accounting.used == 2


def test_no_month_is_counted_before_its_reports_can_be_read(pacs, tmp_path, opened, sets):
    reference, march = scored(range(100, 130)), scored(range(30), score=0.9)
    pacs.store(itertools.chain(*march))
    start = add_path(opened, export(tmp_path / "start", reference[1]), Reading())
    plan = save_plan(opened, "Plan", Terms(DEVICE, start.id))
    words = ["pull", "Plan", "--since=2025-03-01", "--until=2025-03-31", "--sample=0", "--fail-on-shift"]
    assert "Say once what their items mean" in shiftwatch(*words, status=2).stderr
    assert "They hold 'Score'" in shiftwatch(*words, "--item=Scor=score", status=2).stderr
    assert "The device flags more cases" in shiftwatch(*words, "--item=Score=score", status=3).stdout
    assert status_of(opened, plan.id).report_items == SCORE | {"Written by Devices": "device"}


def test_a_plans_reference_never_grows_and_a_deleted_month_stays_deleted(pacs, tmp_path, opened, sets):
    pacs.store(itertools.chain(*scored(range(3))))
    start = pull_set(opened, "Start", replace(MARCH, sample=0), Reading(items=SCORE)).stored
    plan = save_plan(opened, "Plan", Terms(DEVICE, start.id))
    with pytest.raises(InputError, match="must not grow"):
        pull_set(opened, "Start", None, Reading())
    with pytest.raises(InputError, match="has no such study"):
        pull_set(opened, "Knees", replace(MARCH, description="knee"), Reading())
    save_source(opened, status_of(opened, plan.id), PlanSource(replace(MARCH, description="chets")))
    assert "has no such study" in pull_for_plan(opened, plan).failures[0]
    save_source(opened, status_of(opened, plan.id), PlanSource(MARCH))
    pull_for_plan(opened, plan)
    sets.delete(sets.find("Plan, 2025-03"))
    pull_for_plan(opened, plan)
    assert [each.name for each in sets.all()] == ["Start"]


def test_a_month_without_a_finding_is_answered_and_a_radiologist_never_stands_in(
    pacs, tmp_path, opened, sets
):
    start = [image(n) for n in range(100, 140)]
    reports = [plain_report(each, *[code_item("Finding", "Mass")] * (n < 2)) for n, each in enumerate(start)]
    reference = add_path(opened, export(tmp_path / "start", reports), Reading(items={"Finding": "found"}))
    march, april = [image(n) for n in range(20)], [image(n, StudyDate="20250402") for n in range(20, 40)]
    readings = [
        plain_report(each, code_item("Finding", "Mass"), Manufacturer="Workstations") for each in april
    ]
    pacs.store([*march, *april, *map(plain_report, march), *readings])
    plan = save_plan(opened, "Plan", Terms(DEVICE, reference.id))
    save_source(
        opened, status_of(opened, plan.id), PlanSource(Query(MARCH.since, date(2025, 4, 30), sample=0))
    )
    first, second = pull_for_plan(opened, plan).runs
    assert not first.level.needs_a_person and second.headline == "More cases get no result"


def test_reports_in_studies_of_their_own_find_their_cases_and_make_none(pacs, opened, sets):
    chests = [image(n, StudyDate="20250331") for n in range(3)]
    own = {"StudyDate": "20250401", "StudyDescription": "AI results"}
    answers = [
        plain_report(each, number_item("Score", 0.5), StudyInstanceUID=new_uid("own", n), **own)
        for n, each in enumerate(chests)
    ]
    scan = image(9, Modality="CT")
    pacs.store(
        [
            *chests,
            *answers,
            capture(chests[0], StudyInstanceUID=new_uid("own", 0), **own),
            scan,
            plain_report(scan, number_item("Dose", 3)),
        ]
    )
    query = replace(MARCH, modalities=("DX", "SR"), description="chest", sample=0.5)
    cases = sets.open(pull_set(opened, "March", query, Reading(items=SCORE)).stored)
    assert cases.table["score"].tolist() == [0.5] * 3


def test_a_study_counts_once_whether_or_not_its_images_came(pacs, tmp_path, opened, sets):
    objects = [*itertools.chain(*scored(range(24)))]
    pacs.store([*objects, *itertools.chain(*scored(range(24, 30), StudyDate="20250325"))])
    plan = plan_with(opened, tmp_path, Query(MARCH.since, date(2025, 3, 20), sample=0))
    [run] = monitor_folder(opened, plan, export(tmp_path / "inbox" / "march", objects).parent, Reading()).runs
    assert not pull_for_plan(opened, plan).runs

    def counted():
        return totals_of(status_of(opened, plan.id).accounts)["counted"]

    save_source(opened, status_of(opened, plan.id), PlanSource(replace(MARCH, sample=0), items=SCORE))
    pull_for_plan(opened, plan)
    assert counted() == 30
    withdraw(opened, run.id, "A trial")
    pull_for_plan(opened, plan)
    assert counted() == 6
    pull_for_plan(opened, plan, again=True)
    assert counted() == 30
