from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from shiftwatch.core import InputError, csg, open_images
from shiftwatch.core.cases.pixels.corruptions import KINDS, Corruption, parse_corruptions
from shiftwatch.core.checks.robustness.csg import csg_between, neighbour_test
from shiftwatch.core.checks.robustness.report import banner
from shiftwatch.core.checks.robustness.result import WHOLE, Cell, Panel, RobustnessResult
from shiftwatch.core.checks.robustness.study import Study
from shiftwatch.core.stats import kernels
from shiftwatch.core.verdicts import Level
from tests.builders import clustered, folder_of, noise, pdf_text, shiftwatch


@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [("retina", "test", 2.5810414813), ("retina", "val", 2.6096630217), ("breast", "test", 0.9449874687)],
)
def test_spectral_metrics_values(data, name, split, expected):
    arrays = np.load(data / "medmnist" / f"{name}mnist.npz")
    for images in (arrays[f"{split}_images"], arrays[f"{split}_images"] / 255):
        assert csg(images, arrays[f"{split}_labels"]).score == pytest.approx(expected, abs=1e-6)


def test_two_classes_seeds_and_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(900, 5)) + np.repeat([0, 1], 450)[:, None], np.repeat(["b", "a"], 450)
    found = csg(features, labels)
    assert found.classes == ["a", "b"] and found.score == pytest.approx(
        1 - abs(found.shares[0, 0] - found.shares[1, 0])
    )
    assert csg(features, labels, seed=1).score != found.score
    monkeypatch.setattr(kernels, "_BLOCK", 64)
    assert csg(features, labels).score == found.score


@pytest.mark.parametrize(
    ("features", "labels"),
    [(np.zeros((20, 2)), [0] * 20), (np.zeros((20, 2)), [0, 1]), (np.full((20, 2), np.nan), [0, 1] * 10)],
)
def test_bad_arrays_are_refused(features, labels):
    with pytest.raises(InputError):
        csg(features, labels)


def test_balancing_keeps_a_shift_in_view():
    rng = np.random.default_rng(0)
    sides = clustered(rng, 2000), clustered(rng, 60, name="q", move=2)
    balanced, unequal = (csg_between(*sides, rng, balanced=each, repeats=3).mean() for each in (True, False))
    assert balanced < unequal - 0.15


def test_the_cell_test_holds_its_level_with_look_alike_images():
    alarms = 0
    for seed in range(120):
        rng = np.random.default_rng(seed)
        alarms += neighbour_test(clustered(rng, 20, 6), clustered(rng, 12, 6, name="q"), rng) <= 0.05
    assert alarms <= 12


def test_the_papers_corruptions_are_pillows():
    picture, rng = Image.fromarray(noise(0)), np.random.default_rng(0)
    assert Corruption("blur", (5,))(picture, rng) == picture.filter(ImageFilter.GaussianBlur(5))
    expected = ImageEnhance.Contrast(ImageEnhance.Brightness(picture).enhance(1.8)).enhance(2)
    assert parse_corruptions("exposure=1.8/2")[0](picture, rng) == expected
    flat = Image.new("L", (200, 200), 128)
    assert np.std(Corruption("noise", (25,))(flat, rng)) == pytest.approx(25, abs=0.3)
    assert Corruption("gamma", (2,))(flat, rng).getpixel((0, 0)) == 64
    for kind in KINDS:
        assert all(each(picture, rng) != picture for each in parse_corruptions(kind))
    with pytest.raises(InputError, match="from 1 to 100"):
        parse_corruptions("jpeg=0")


def test_motion_blur_has_a_direction():
    dot = np.zeros((41, 41), np.uint8)
    dot[20, 20] = 255
    streak = np.asarray(Corruption("motion", (13,))(Image.fromarray(dot), np.random.default_rng(1)))
    across, along = np.linalg.eigvalsh(np.cov(np.argwhere(streak).T, aweights=streak[streak > 0]))
    assert along == pytest.approx(13**2 / 12, rel=0.2) and across < 0.3


def test_the_retina_heatmap_and_the_blind_spot(data):
    images = open_images(data / "medmnist" / "retinamnist.npz", one_per_patient=True)
    cells = pd.DataFrame(Study(balanced=False).against_corruptions(images).cells).set_index(["column", "row"])
    published = {
        "Clean": [0.99, 1, 0.99, 0.95, 0.89],
        "Blur 5": [0.06, 0.13, 0.06, 0.1, 0.36],
        "Sharpness 2.8": [0.87, 0.96, 0.89, 0.92, 0.88],
    }
    for column, expected in published.items():
        np.testing.assert_allclose(cells.csg[column], expected, atol=0.06)
    assert (cells.pvalue["Clean"] > 0.05).all()
    noisy = cells.loc[["Noise 25", "Noise 50", "Noise 90"]]
    assert len(noisy) == 15 and (noisy.csg > 0.88).all() and (noisy.pvalue <= 0.01).all()


def test_only_a_corruption_earns_a_star_however_the_splits_differ(tmp_path):
    folder_of(tmp_path / "set" / "a", 30, split="train", label=1)
    folder_of(tmp_path / "set" / "b", 20, seed=1, level=170, split="test", label=1)
    tables = [pd.read_csv(path) for path in sorted(tmp_path.rglob("table.csv"))]
    for path in list(tmp_path.rglob("table.csv")):
        path.unlink()
    pd.concat(tables).to_csv(tmp_path / "set" / "table.csv", index=False)
    study = Study(corruptions=[Corruption("gamma", (1,)), Corruption("gamma", (2,))])
    panel = study.against_corruptions(open_images(tmp_path / "set"))
    assert panel.cells[0].csg < 0.1 and [cell.pvalue <= 0.05 for cell in panel.cells] == [False, False, True]
    assert banner(RobustnessResult("corruptions", "pixels", True, 0, [panel])).headline.endswith(
        "1 of 2 corruptions"
    )


def test_a_study_names_neither_a_patients_folder_nor_free_text(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 21, label=["ill", "well"] * 10 + ["ask Dr Marker"]))
    patient = open_images(folder_of(tmp_path / "Jo Marker", 1, each=12, seed=1, label=["ill", "well"] * 6))
    study = Study(corruptions=[])
    found = [
        study.against_corruptions(reference),
        study.overlap(reference),
        study.against_deployment(reference, patient),
    ]
    assert "well" in repr(found[1]) and "Marker" not in repr([found, study.notes])


def test_classes_align_by_name_and_a_missing_one_is_marked(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 45, label=[1, 2, 5] * 15))
    deployment = open_images(folder_of(tmp_path / "b", 30, seed=1, level=200, label=[2, 1] * 15))
    cells = Study(cleanlab=True).against_deployment(reference, deployment).cells
    assert [(cell.row, cell.images) for cell in cells[1:]] == [
        ("1", (15, 15)),
        ("2", (15, 15)),
        ("5", (15, 0)),
    ]
    assert [cell.csg for cell in cells[1:]] == [0, 0, None] and cells[1].non_iid < 0.05
    assert replace(Study(), features="encoder").overlap(reference).score > 1


def test_the_command_prints_exports_and_records(data, tmp_path):
    sets = [data / "medmnist" / f"{name}mnist.npz" for name in ("retina", "breast")]
    outputs = ("--csv", tmp_path / "a.csv", "--pdf", tmp_path / "a.pdf", "--json")
    found = shiftwatch("csg", *sets, "--one-per-patient", "--corruption", "blur=5", "--cleanlab", *outputs)
    assert [len(panel["cells"]) for panel in found["panels"]] == [10, 4] and len(
        pd.read_csv(tmp_path / "a.csv")
    ) == 14
    assert "Correlation with CSG" in pdf_text(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("whole", "classes", "level", "headline"),
    [
        (0.5, [0.03, 0.5, 0.5, 0.5], Level.NONE, "No shift detected"),
        (0.5, [0.03, 0.5, 0.001, 0.5], Level.CHANGE, "A shift shows in 1 of 4 classes"),
        (0.001, [0.5, 0.5], Level.CHANGE, "A shift shows in the whole set, but in no single class"),
        (0.001, [0.02, 0.5], Level.CHANGE, "A shift shows in 1 of 2 classes"),
        (0.03, [], Level.CHANGE, "The sets differ"),
        (None, [None, None], Level.UNKNOWN, "Too few patients to tell"),
    ],
)
def test_the_verdict_on_a_deployment_set(whole, classes, level, headline):
    rows = {WHOLE: whole} | {f"class {n}": p for n, p in enumerate(classes)}
    cells = [Cell(row, "field", (20, 20), 0.9, 0.01, p) for row, p in rows.items()]
    found = banner(RobustnessResult("deployment", "pixels", True, 0, [Panel("", cells)]))
    assert (found.level, found.headline) == (level, headline)
