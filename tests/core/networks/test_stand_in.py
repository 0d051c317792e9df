from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import open_images, shift_test, train_stand_in
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.run import Request
from tests.builders import folder_of, pdf_text


def test_a_stand_in_is_blind_to_the_images_that_it_scores(tmp_path):
    """The labels are noise, so any skill on the reference would be memory, and would look like a shift."""
    images = open_images(folder_of(tmp_path / "a", 60, each=2, label=np.repeat([0, 1] * 30, 2)))
    model = train_stand_in(images)
    table, own = model.score(images).table, model.folds_of(images) == 0
    assert ((table.score_1 > 0.5) == table.label).mean() < 0.68
    assert pd.Series(own).groupby(table.patient).nunique().max() == 1
    flipped = replace(images, table=images.table.assign(label=table.label.mask(own, 1 - table.label)))
    assert (train_stand_in(flipped).score(images).table.score_1 == table.score_1).tolist() == own.tolist()


def test_a_run_with_a_stand_in_says_so(opened, sets, models, tmp_path):
    reference = add_path(opened, folder_of(tmp_path / "a", 20, label=[0, 1] * 10), Reading())
    deployment = add_path(opened, folder_of(tmp_path / "b", 10, seed=1), Reading())
    model = models.add_stand_in(sets.open(reference), epochs=2)
    ids = {"reference": reference.id, "deployment": deployment.id}
    run = run_check(opened, Request("shift", ids, ShiftOptions(Settings("muks")), model.id))
    assert "is a stand-in" in pdf_text(run_pdf(opened, run))


@pytest.mark.parametrize(
    "options", [{}, {"network": "shallow", "resolution": 32, "epochs": 25}], ids=["features", "pixels"]
)
def test_a_stand_in_learns(tmp_path, options):
    for name, level, seed in (("dark", 40, 0), ("bright", 210, 1)):
        (folder_of(tmp_path / "a" / name, 40, level=level, seed=seed) / "table.csv").unlink()
    images = open_images(tmp_path / "a", one_per_patient=True)
    scored = train_stand_in(images, **options).score(images)
    assert ((scored.table.score_dark > 0.5) == (scored.table.label == "dark")).mean() > 0.9
    halves = scored.select(scored.table.label == "dark"), scored.select(scored.table.label == "bright")
    assert "Model outputs" in [part.name for part in shift_test(*halves).evidence]
