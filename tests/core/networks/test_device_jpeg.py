import io

import numpy as np
import pytest

from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.pixels.original import Original
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.networks.batch import Batch
from shiftwatch.core.networks.device import array
from tests.core.networks.builders import fundus, jpeg


@pytest.mark.parametrize(
    "options",
    [{}, {"preprocessing": Preprocessing(crop=True)}, {"corruption": Corruption("noise", (20,))}],
    ids=["plain", "crop", "noise"],
)
def test_the_devices_decoder_gives_pillows_pictures(options):
    wide = fundus(0, (700, 530))
    wide.paste("white", (100, 100, 260, 200))
    originals = [
        *(jpeg(wide, orientation) for orientation in range(1, 9)),
        *(jpeg(wide.convert(mode)) for mode in ("L", "CMYK")),
        jpeg(wide, progressive=True),
        jpeg(wide.resize((90, 60))),
    ]
    batch = Batch(originals, **options)
    gaps = np.abs(array(batch.decoded_on_device()).astype(float) - array(batch.decoded_by_pillow()))
    assert gaps.mean(axis=(1, 2, 3)).max() < 1.5


def test_a_file_that_the_devices_decoder_refuses_takes_no_other_with_it():
    good = jpeg(fundus(0, (512, 512)))
    written = io.BytesIO()
    fundus(1, (512, 512)).save(written, "PNG")
    mixed = Batch([good, Original(written.getvalue(), "2", shortcut=True)])
    pictures = array(mixed.decoded_on_device())
    np.testing.assert_array_equal(pictures[0], array(Batch([good]).decoded_on_device())[0])
    np.testing.assert_array_equal(pictures[1], array(mixed.decoded_by_pillow())[1])
