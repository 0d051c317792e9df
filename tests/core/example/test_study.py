from shiftwatch.core.example.study import load_example, remove_example
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.plans import list_plans
from tests.builders import pdf_text
from tests.core.store.helpers import shift_run
from tests.core.surveillance.builders import plan_on_results


def test_the_example_shifts_only_after_the_camera_changes(opened, sets, example):
    assert load_example(opened) == example
    year = sets.open(example.field_year)
    assert year.synthetic and year.table.date.dt.month.nunique() == 12
    assert {"label", "sex", "age", "site", "quality", "score_0"} <= set(year.table)
    assert shift_run(opened, example.reference, example.before_change).headline == "No shift detected"
    run = shift_run(opened, example.reference, example.after_change)
    assert run.headline == "Shift detected" and "synthetic data" in pdf_text(run_pdf(opened, run))


def test_the_example_is_removed_alone_and_loads_afresh(opened, sets, example, tmp_path):
    own = plan_on_results(opened, tmp_path)
    remove_example(opened)
    assert list_plans(opened) == [own] and [each.id for each in sets.all()] == [own.terms.reference]
    again = load_example(opened)
    assert (again.plan.name, again.plan.version) == (
        example.plan.name,
        1,
    ) and again.plan.id != example.plan.id
    assert verify(opened).problems == []
