from shiftwatch.core.example.study import load_example
from shiftwatch.core.history.exports import run_pdf
from tests.builders import pdf_text
from tests.core.store.helpers import shift_run


def test_the_example_shifts_only_after_the_camera_changes(opened, sets, example):
    assert load_example(opened) == example
    year = sets.open(example.field_year)
    assert year.synthetic and year.table.date.dt.month.nunique() == 12
    assert {"label", "sex", "age", "site", "quality", "score_0"} <= set(year.table)
    assert shift_run(opened, example.reference, example.before_change).headline == "No shift detected"
    run = shift_run(opened, example.reference, example.after_change)
    assert run.headline == "Shift detected" and "synthetic data" in pdf_text(run_pdf(opened, run))
