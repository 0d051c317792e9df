import numpy as np

from shiftwatch.core import open_images
from shiftwatch.core.cases.network_input import network_input
from shiftwatch.core.cases.pixels import original, recent
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.pixels.decode import decode
from tests.builders import noise, save


def test_a_large_picture_is_decoded_once_for_all_its_corruptions(tmp_path, monkeypatch):
    save(tmp_path / "a" / "large.png", noise(0, size=1500))
    images, decoded = open_images(tmp_path / "a"), []
    monkeypatch.setattr(original, "decode", lambda *a, **k: decoded.append(1) or decode(*a, **k))
    faults = [images.with_corruption(Corruption("blur", (radius,))) for radius in (1, 2, 3)]
    after_scan = [network_input(each, 0, 256) for each in faults]
    assert not decoded
    recent.forget_all()
    np.testing.assert_array_equal([network_input(each, 0, 256) for each in faults], after_scan)
    assert len(decoded) == 1
