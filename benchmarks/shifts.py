"""Shifts planted in real images.

The quick test was tuned on TUNING, and the thorough one on HELD_OUT too. NEW_HELD_OUT was chosen before that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import altered, real, reference_sample
from shiftwatch.core.cases.image_set import decoded_alike
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.checks.sample_size.draws import Population
from shiftwatch.core.stats.sample import joined

BREAST = "medmnist/breastmnist.npz"
REFERENCE_PATIENTS = {"deepdrid": 200, "nih-chest": 500, "blood": 500, "idrid": 200, BREAST: 300}


def one_a_patient(images):
    """Chosen at random, and the same in an altered copy. A draw takes no more, so the rest need no encoding."""
    patients = images.table["patient"].sample(frac=1, random_state=0)
    return images.select(patients.drop_duplicates().index.sort_values())


@dataclass(frozen=True)
class Shift:
    title: str
    source: str
    share: float
    subgroup: Callable[[pd.DataFrame], pd.Series] | None = None
    corruption: Corruption | None = None
    other_source: str | None = None

    def sets(self):
        """The usual images and then, unless the shift is a subgroup, the affected ones."""
        if self.subgroup:
            return [real(self.source)]
        other = real(self.other_source) if self.other_source else altered(self.source, self.corruption)
        # Without the crop, another camera's black margins would give it away.
        preprocessing = Preprocessing(crop=self.other_source is not None)
        return decoded_alike(
            *(one_a_patient(each).prepared_as(preprocessing) for each in (real(self.source), other))
        )

    def sample(self, encoder, strong=None):
        return joined(*(reference_sample(images, encoder, strong) for images in self.sets()))

    def population(self):
        sets = self.sets()
        patients = np.concatenate([images.patient_keys() for images in sets])
        usual = np.arange(len(patients)) < len(sets[0])
        affected = self.subgroup(sets[0].table).to_numpy() if self.subgroup else ~usual
        return Population(patients, usual, affected, self.share)


TUNING = [
    Shift("Fundus: poor quality only", "deepdrid", 1, lambda t: t.quality == "poor"),
    Shift("Fundus: 15% from another camera", "deepdrid", 0.15, other_source="idrid"),
    Shift("Fundus: 30% blurred (radius 1.5 of 512)", "deepdrid", 0.3, corruption=Corruption("blur", (1.5,))),
    Shift("Chest: women only", "nih-chest", 1, lambda t: t.sex == "F"),
    Shift("Chest: 60% aged 60 or more", "nih-chest", 0.6, lambda t: t.age >= 60),
    Shift("Chest: 20% noisy (3 of 255)", "nih-chest", 0.2, corruption=Corruption("noise", (3,))),
    Shift("Blood: 35% neutrophils", "blood", 0.35, lambda t: t.label == "neutrophil"),
]
HELD_OUT = [
    Shift("Fundus: referable only", "deepdrid", 1, lambda t: t.label >= 2),
    Shift("Fundus: 60% with marked artefacts", "deepdrid", 0.6, lambda t: t.artefact >= 6),
    Shift(
        "Fundus: 30% with a colour cast (red 1.15, blue 0.87)",
        "deepdrid",
        0.3,
        corruption=Corruption("colour", (1.15, 0.87)),
    ),
    Shift("Chest: 55% AP views", "nih-chest", 0.55, lambda t: t.view == "AP"),
    Shift("Chest: a finding in 90%", "nih-chest", 0.9, lambda t: t.label != "no finding"),
    Shift("Chest: 30% darker (gamma 1.5)", "nih-chest", 0.3, corruption=Corruption("gamma", (1.5,))),
    Shift("Blood: 20% compressed (JPEG 20)", "blood", 0.2, corruption=Corruption("jpeg", (20,))),
]
NEW_HELD_OUT = [
    Shift("Fundus: 60% with a poor field", "deepdrid", 0.6, lambda t: t.field_definition <= 6),
    Shift("Fundus: 60% severe or proliferative", "deepdrid", 0.6, lambda t: t.label >= 3),
    Shift("IDRiD: 85% at high risk of macular oedema", "idrid", 0.85, lambda t: t.macular_oedema == 2),
    Shift("Chest: 60% under 40", "nih-chest", 0.6, lambda t: t.age < 40),
    Shift("Chest: 50% with an effusion", "nih-chest", 0.5, lambda t: t.findings.str.contains("Effusion")),
    Shift("Blood: 40% lymphocytes", "blood", 0.4, lambda t: t.label == "lymphocyte"),
    Shift("Blood: 35% immature granulocytes", "blood", 0.35, lambda t: t.label == "ig"),
    Shift("Breast ultrasound: 70% malignant", BREAST, 0.7, lambda t: t.label.isin([0, "0", "malignant"])),
]
