from dataclasses import replace

import pandas as pd
import pytest

from shiftwatch.core import InputError, fit_triage, load_triage, open_images
from shiftwatch.core.checks.triage.detector import Triage
from tests.builders import folder_of


def test_real_images_take_their_routes_with_a_reference_alone(quality_shift, data, warm, tmp_path):
    known = open_images(quality_shift[0])
    first = known.table.patient.isin(known.table.patient.unique()[::3])
    triage = fit_triage(known.select(~first))
    assert "generated" in triage.notes[0]
    some = {
        name: open_images(data / name).select(range(0, 400, 8)) for name in ("idrid", "nih-chest", "blood")
    }
    routes = {name: set(triage.route(images).route) for name, images in some.items()}
    assert routes == {"idrid": {"review"}, "nih-chest": {"discard"}, "blood": {"discard"}}
    held_out = triage.route(known.select(first))
    assert 0.88 <= (held_out.route == "trust").mean() < 1 and "discard" not in set(held_out.route)
    assert 0.6 <= (triage.route(known.select(first), review_share=0.25).route == "trust").mean() <= 0.88
    assert 0.85 <= (triage.route(known.select(first), rule="paper").route == "trust").mean() < 1
    # As format 2 described the encoder on a GPU.
    named = triage.description.encoder.replace(", 80c4", ", which decodes JPEGs, 80c4")
    assert named != triage.description.encoder
    Triage(triage.router, replace(triage.description, encoder=named), triage.encoder).save(
        tmp_path / "t.safetensors"
    )
    pd.testing.assert_frame_equal(
        load_triage(tmp_path / "t.safetensors").route(known.select(first)), held_out, rtol=1e-4
    )


def test_end_to_end_networks_follow_the_papers_rule(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 100, level=60))
    unrelated, test = (
        open_images(folder_of(tmp_path / str(seed), 40, level=220, seed=seed)) for seed in (1, 2)
    )
    triage = fit_triage(reference, None, unrelated, rule="paper", network="shallow", resolution=32, epochs=10)
    assert set(triage.route(test).route) == {"discard"}


def test_too_small_a_reference_is_refused(tmp_path):
    with pytest.raises(InputError, match="5 patients, and thresholds take at least 20"):
        fit_triage(open_images(folder_of(tmp_path / "a", 5, each=8)))
