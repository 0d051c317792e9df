"""The example study: a synthetic validation set, and a year in the field.

In August one site gets a new camera, which does no harm. In November the device gets an update, which does.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import softmax

from .. import progress
from ..intake.opening import SYNTHETIC_MARK
from ..parallel import in_order
from .fundus import SIZE, Eye, calibration_card, photograph

YEAR = 2025
CAMERA_CHANGES_IN, UPDATE_COMES_IN = 8, 11
_SITES = {"North": 0.45, "Central": 0.35, "South": 0.2}
_GRADES = (0.4, 0.16, 0.22, 0.12, 0.1)
_REFERENCE_PATIENTS, _PATIENTS_A_MONTH = 200, 30


@dataclass(frozen=True)
class _Shot:
    row: dict[str, object]
    eye: Eye
    poor: bool
    new_camera: bool
    seed: int


def write_reference(folder: Path, seed: int = 0) -> None:
    rng = np.random.default_rng([seed, 1])
    visits = (_visit(f"V{n:03}", YEAR - 1, n % 6 + 1, rng) for n in range(_REFERENCE_PATIENTS))
    _write(folder, [shot for visit in visits for shot in visit], "Painting the validation images")


def _field_year(rng: np.random.Generator) -> tuple[list[_Shot], pd.DataFrame]:
    """Grades and quality are known for a random third of patients. Also returns the grades of the others."""
    shots, late = [], []
    for number in range(12 * _PATIENTS_A_MONTH):
        visit = _visit(f"F{number:03}", YEAR, number // _PATIENTS_A_MONTH + 1, rng)
        if rng.random() > 1 / 3:
            for shot in visit:
                late.append({name: shot.row[name] for name in ("file", "label")})
                shot.row.update(label="", quality="")
        shots += visit
    return shots, pd.DataFrame(late)


def late_labels(seed: int = 0) -> pd.DataFrame:
    """The grades that the field year's own table lacks."""
    return _field_year(np.random.default_rng([seed, 2]))[1]


def write_field_year(folder: Path, seed: int = 0) -> None:
    rng = np.random.default_rng([seed, 2])
    shots, _ = _field_year(rng)
    _write(folder, shots, "Painting a year of field images")
    # Mishaps late in the year, so that the accounting and the triage have something to show.
    Image.new("RGB", (SIZE, SIZE)).save(folder / str(shots[-40].row["file"]))
    cut_short = folder / str(shots[-90].row["file"])
    cut_short.write_bytes(cut_short.read_bytes()[:2000])
    for shot in (shots[-10], shots[-70], shots[-150]):
        Image.fromarray(calibration_card(rng)).save(folder / str(shot.row["file"]))


def _visit(patient: str, year: int, month: int, rng: np.random.Generator) -> list[_Shot]:
    site = str(rng.choice(list(_SITES), p=list(_SITES.values())))
    age, grade = int(np.clip(rng.normal(58, 13), 20, 92)), int(rng.choice(5, p=_GRADES))
    sex, pigment, day = str(rng.choice(["F", "M"])), rng.beta(2, 2), int(rng.integers(1, 29))
    new_camera = year == YEAR and month >= CAMERA_CHANGES_IN and site == "North"
    chance_of_poor = 0.1 + 0.2 * (age > 65)
    updated = year == YEAR and month >= UPDATE_COMES_IN
    misjudgement = rng.normal(0, 0.3)
    shots = []
    for side in ("left", "right"):
        eye = Eye(int(rng.integers(2**32)), pigment, grade, age, side == "right")
        for number in range(1, 2 + (rng.random() < 0.15)):
            poor = rng.random() < chance_of_poor
            # The imagined model misses lesions in blurred images and many more after its update.
            seen = grade * (1 - 0.3 * poor - 0.55 * updated) + misjudgement + rng.normal(0, 0.25)
            scores = softmax(-((np.arange(5) - seen) ** 2) / 0.45)
            row: dict[str, object] = {
                "file": f"images/{patient}_{side}{number}.jpg",
                "patient": patient,
                "date": f"{year}-{month:02}-{day:02}",
                "label": grade,
                "sex": sex,
                "age": age,
                "site": site,
                "version": "1.1" if updated else "1.0",
                "quality": "poor" if poor else "good",
                **{f"score_{k}": round(float(score), 5) for k, score in enumerate(scores)},
            }
            shots.append(_Shot(row, eye, poor, new_camera, int(rng.integers(2**32))))
    return shots


def _write(folder: Path, shots: list[_Shot], stage: str) -> None:
    def paint(shot: _Shot) -> None:
        rng = np.random.default_rng(shot.seed)
        picture = Image.fromarray(photograph(shot.eye, rng, poor=shot.poor, new_camera=shot.new_camera))
        picture.save(folder / str(shot.row["file"]), quality=90, comment="Synthetic image made by Shiftwatch")

    (folder / "images").mkdir(parents=True, exist_ok=True)
    for done, _ in enumerate(in_order(paint, shots)):
        progress.report(stage, done, len(shots))
    pd.DataFrame([shot.row for shot in shots]).to_csv(folder / "table.csv", index=False)
    (folder / SYNTHETIC_MARK).write_text("Synthetic images and scores made by Shiftwatch. No real patient.\n")
