import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, open_images, open_results, watch, watch_device
from tests.builders import folder_of, noise, save
from tests.core.surveillance.builders import month_of


def test_a_past_verdict_never_changes(tmp_path):
    reference = open_images(folder_of(tmp_path / "r", 30))
    batches = [
        open_images(folder_of(tmp_path / str(n), 10, seed=n, level=128 + 60 * (n > 2))) for n in range(1, 5)
    ]
    whole = watch(reference, batches)
    assert whole.alarm.equals(whole.pvalue <= whole.alarm_line)
    assert whole.alarm[2:].all() and whole.likely_start[3] == 3
    for months in (2, 3):
        assert watch(reference, batches[:months]).equals(whole[:months])
    with pytest.raises(InputError, match="horizon"):
        watch(reference, batches, horizon=0)


def signals(*months, reference=None, **options):
    batches = [open_results(each) for each in months]
    return watch_device(
        open_results(month_of(0, 900) if reference is None else reference), batches, **options
    )


def raised(found):
    return {
        (row.monitor, row.group, row.level) for row in found.itertuples() if row.level in ("alarm", "change")
    }


@pytest.mark.parametrize(
    ("change", "monitor", "words"),
    [
        ({"sensitivity": 0.5, "flagged": 0.3}, "performance", "Sensitivity misses its claim"),
        ({"result": lambda table: (table.score > 0.8) * 1}, "results", "flags fewer cases"),
        ({"label": ["yes", "no"] * 150}, "performance", "against a claim of 80%"),
        (
            {"score": lambda table: table.score.mask(table.index % 5 < 2)},
            "results",
            "40% of cases got no result",
        ),
        (
            {"score": lambda table: table.score.clip(*table.score.quantile([0.25, 0.75]))},
            "results",
            "Fewer cases get a very",
        ),
        ({"score": lambda table: table.score * 100}, "results", "scores rose"),
        ({"version": "2.0"}, "results", "came from version 2.0"),
        ({"sites": ["North"]}, "volume", "No cases arrive at South"),
    ],
)
def test_a_failing_device_raises_an_alarm_at_once(change, monitor, words):
    usual = {"version": "v1.0"}
    found = signals(
        month_of(1, **usual),
        month_of(2, **usual | change),
        reference=month_of(0, 900, version=1),
        claimed={"sensitivity": 0.8},
    )
    assert not raised(found[found.batch == 1])
    assert found.query("monitor == @monitor and level == 'alarm'").message.str.contains(words).any()


def test_other_patients_are_a_change_and_no_alarm():
    assert {level for *_, level in raised(signals(month_of(1, sex="F")))} == {"change"}


def test_one_site_of_fifty_is_found_though_all_together_show_nothing():
    sites = [f"Site {number}" for number in range(50)]
    month = month_of(1, 3000, sites=sites).drop(columns="label")
    month.loc[month.site == "Site 7", "score"] /= 2
    assert raised(signals(month, reference=month_of(0, 6000, sites=sites))) == {
        ("results", "Site 7", "alarm")
    }


def test_a_trifle_in_many_cases_stays_within_the_tolerance():
    months = [month_of(1, 40_000, flagged=0.13).drop(columns="label")]
    assert not raised(signals(*months, reference=month_of(0, 40_000)))
    assert raised(signals(*months, reference=month_of(0, 40_000), tolerance=1.01))


def test_a_row_rests_on_no_later_batch_and_a_mended_device_stops_alarming():
    months = [
        month_of(month, flagged=0.6 if month == 2 else 0.1).drop(columns="label") for month in (1, 2, 3)
    ]
    whole = signals(*months)
    assert signals(*months[:2]).equals(whole[whole.batch < 3])
    assert whole.query("level == 'alarm'").batch.unique().tolist() == [2]


def test_a_claim_says_how_many_labels_would_settle_it():
    def sensitivity(cases):
        table = month_of(
            1, cases, score=lambda each: np.where((each.label == "yes") & (each.index % 30 > 0), 0.9, 0.1)
        )
        return signals(table, claimed={"sensitivity": 0.8}).query("monitor == 'performance'").iloc[0]

    few = sensitivity(60)
    more = int(few.message.split("about ")[1].split()[0])
    assert few.level == "unknown" and sensitivity(60 + 30 * (more // 30 + 1)).level == "none"


def test_quiet_years_keep_the_budget_though_patients_return_with_several_cases():
    def quiet_year(seed):
        rng = np.random.default_rng(seed)
        risk, site = rng.normal(size=3000), rng.integers(8, size=3000)

        def month(patients):
            who = np.repeat(rng.choice(3000, patients, replace=False), rng.integers(1, 5, patients))
            score = 1 / (1 + np.exp(1.5 - risk[who] - 0.3 * rng.normal(size=len(who))))
            return pd.DataFrame(
                {"patient": who, "site": site[who], "score": np.where(who % 97, score, np.nan)}
            )

        return bool(
            raised(signals(*(month(120) for _ in range(3)), reference=month(400), alpha=0.2, horizon=3))
        )

    assert sum(map(quiet_year, range(40))) <= 8


def test_the_mammography_update_shows_its_specificity_without_labels(data):
    def exams(name, **columns):
        columns = {"id": "case", "pred1": "score", "malignant": "label"} | columns
        return open_results(data / f"results/mammography/{name}.csv", one_per_patient=True, columns=columns)

    found = watch_device(exams("A"), [exams("A_after_update", malignant="ignored")], threshold=0.497).iloc[0]
    assert found.level == "alarm" and "specificity of about 59% (an estimate)" in found.message


def test_a_new_camera_shows_at_its_site_as_a_change(tmp_path):
    sites = ["North", "South", "West"]
    reference = open_images(folder_of(tmp_path / "r", 75, site=sites * 25))
    folder = folder_of(tmp_path / "b", 36, seed=1, site=sites * 12)
    for number, file in enumerate(sorted(folder.glob("*.png"))[::3]):
        save(file, noise([7, number], level=150))
    found = raised(watch_device(reference, [open_images(folder)]))
    assert found - {("images", "all", "change")} == {("images", "North", "change")}
