from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from shiftwatch.core import InputError
from shiftwatch.core.cases.pixels.corruptions import KINDS, Corruption, parse_corruptions
from tests.builders import noise


def test_the_papers_corruptions_are_pillows():
    picture, rng = Image.fromarray(noise(0)), np.random.default_rng(0)
    assert Corruption("blur", (5,))(picture, rng) == picture.filter(ImageFilter.GaussianBlur(5))
    expected = ImageEnhance.Contrast(ImageEnhance.Brightness(picture).enhance(1.8)).enhance(2)
    assert parse_corruptions("exposure=1.8/2")[0](picture, rng) == expected
    for each, factor in product((picture, picture.convert("L")), (0.5, 2.8)):
        assert Corruption("sharpness", (factor,))(each, rng) == ImageEnhance.Sharpness(each).enhance(factor)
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
