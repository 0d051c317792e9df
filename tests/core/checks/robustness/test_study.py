import numpy as np
import pandas as pd

from shiftwatch.core import open_images
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.robustness.report import banner, shift_heatmap
from shiftwatch.core.checks.robustness.result import RobustnessOptions, RobustnessResult
from shiftwatch.core.checks.robustness.study import Study
from tests.builders import folder_of


def test_the_retina_heatmap_and_the_blind_spot(data):
    images = open_images(data / "medmnist" / "retinamnist.npz", one_per_patient=True)
    panel = Study(RobustnessOptions(balanced=False)).against_corruptions(images)
    cells = pd.DataFrame(panel.cells).set_index(["column", "row"])
    published = {
        "Clean": [0.99, 1, 0.99, 0.95, 0.89],
        "Blur 5": [0.06, 0.13, 0.06, 0.1, 0.36],
        "Sharpness 2.8": [0.87, 0.96, 0.89, 0.92, 0.88],
    }
    for column, expected in published.items():
        np.testing.assert_allclose(cells.csg[column], expected, atol=0.06)
    assert (cells.pvalue["Clean"] == 1).all()
    noisy = cells.loc[["Noise 25", "Noise 50", "Noise 90"]]
    assert len(noisy) == 15 and (noisy.csg > 0.88).all() and (noisy.pvalue <= 0.01).all()
    heatmap = shift_heatmap(panel)
    shades = pd.DataFrame(heatmap.darkness, heatmap.rows, heatmap.columns).stack()
    assert (shades["Noise 90"] == heatmap.key["Strong shift"]).all()
    assert ((shades > 0) == (cells.pvalue <= 0.05).reindex(shades.index)).all()
    clean, noisy = panel.views_of("2", "Noise 90").values()
    assert [view.picture for view in clean] == [view.picture for view in noisy]
    assert {view.corruption for view in noisy} == {("noise", (90,))}
    shown = images.showing([view.picture for view in noisy]).table
    assert len(shown) == 6 and set(zip(shown.split, shown.label, strict=True)) == {("test", 2)}


def test_only_a_corruption_earns_a_star_however_the_splits_differ(tmp_path):
    folder_of(tmp_path / "set" / "a", 30, split="train", label=1)
    folder_of(tmp_path / "set" / "b", 20, seed=1, level=170, split="test", label=1)
    tables = [pd.read_csv(path) for path in sorted(tmp_path.rglob("table.csv"))]
    for path in list(tmp_path.rglob("table.csv")):
        path.unlink()
    pd.concat(tables).to_csv(tmp_path / "set" / "table.csv", index=False)
    study = Study(RobustnessOptions(corruptions=[Corruption("gamma", (1,)), Corruption("gamma", (2,))]))
    panel = study.against_corruptions(open_images(tmp_path / "set"))
    assert panel.cells[0].csg < 0.1 and [cell.pvalue for cell in panel.cells[:2]] == [1, 1]
    assert panel.cells[2].pvalue <= 0.05
    assert banner(RobustnessResult("corruptions", "pixels", True, 0, [panel])).headline.endswith(
        "1 of 2 corruptions"
    )


def test_a_study_names_neither_a_patients_folder_nor_free_text(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 21, label=["ill", "well"] * 10 + ["ask Dr Marker"]))
    patient = open_images(folder_of(tmp_path / "Jo Marker", 1, each=12, seed=1, label=["ill", "well"] * 6))
    study = Study(RobustnessOptions(corruptions=[]))
    found = [
        study.against_corruptions(reference),
        study.overlap(reference),
        study.against_deployment(reference, patient),
    ]
    assert "well" in repr(found[1]) and "Marker" not in repr([found, study.notes])


def test_classes_align_by_name_and_a_missing_one_is_marked(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 45, label=[1, 2, 5] * 15))
    deployment = open_images(folder_of(tmp_path / "b", 30, seed=1, level=200, label=[2, 1] * 15))
    cells = Study(RobustnessOptions(cleanlab=True)).against_deployment(reference, deployment).cells
    assert [(cell.row, cell.images) for cell in cells[1:]] == [
        ("1", (15, 15)),
        ("2", (15, 15)),
        ("5", (15, 0)),
    ]
    assert [cell.csg for cell in cells[1:]] == [0, 0, None] and cells[1].non_iid < 0.05
    assert Study(RobustnessOptions(features="encoder")).overlap(reference).score > 1
