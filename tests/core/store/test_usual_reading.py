import pandas as pd

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.usual_reading import usual_reading


def test_last_months_answers_are_offered_only_for_a_table_with_its_columns(opened, sets, tmp_path):
    def added(name, reading, **columns):
        pd.DataFrame(columns).to_csv(path := tmp_path / f"{name}.csv", index=False)
        return add_path(opened, path, reading, ask_later=True)

    answers = {"who": "patient", "pred1": "score"}
    first = added("first", Reading(columns=answers | {"ill": "label"}), who=["a", "b"], pred1=0.5, ill=1)
    second = added("second", Reading(), who=["c", "d"], pred1=0.25)
    assert second.question and usual_reading(sets, second) == (first, Reading(columns=answers))
    dated = [
        added(name, reading, patient=[name, "z"], score=0.5, date="03/04/2025")
        for name, reading in (("x", Reading(day_first=True)), ("y", Reading()))
    ]
    assert usual_reading(sets, dated[1]) == (dated[0], Reading(day_first=True))
    assert usual_reading(sets, added("other", Reading(), case=["x", "y"], score=0.5)) is None
