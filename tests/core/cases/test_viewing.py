import io

import numpy as np
from PIL import Image

from shiftwatch.core import open_images
from shiftwatch.core.cases.viewing import viewed
from tests.builders import dicom


def test_every_grey_level_reaches_the_viewer_and_no_tag_does(tmp_path):
    (tmp_path / "a").mkdir()
    levels = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    dicom(tmp_path / "a" / "a.dcm", levels, bits=12, PatientName="Secret")
    found = viewed(open_images(tmp_path / "a", one_per_patient=True), 0)
    upper, lower, _ = np.asarray(Image.open(io.BytesIO(found.content))).astype(int).transpose(2, 0, 1)
    assert found.deep and b"Secret" not in found.content
    assert np.array_equal(np.rint((256 * upper + lower) / 65535 * 4095), levels)
