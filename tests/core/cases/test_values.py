import pytest

from tests.builders import noise, save
from tests.core.intake.builders import NAMES, column


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(NAMES):
        save(tmp_path / "images" / name, noise(number))
    return tmp_path / "images"


@pytest.mark.parametrize(
    ("header", "typed", "expected"),
    [
        ("patient", ["007", "7", "1.10", "1.1"], None),
        ("site", ["NA", "1", "2", "2"], None),
        ("ward", ["007", "7", "12", "12"], None),
        ("release", ["1.10", "1.1", "1.9", "1.9"], None),
        ("dose", ["1,234", "2,500", "900", "1,000"], None),
        ("dose", ["1,5", "2,25", "-3", "４"], [1.5, 2.25, -3, 4]),  # noqa: RUF001
        ("age", ["058Y", "45 years", "7", "61"], [58, 45, 7, 61]),
        ("sex", ["f", "F ", "Female", "m"], ["F", "F", "F", "M"]),
        ("view", ["AP", "ap", "AP ", "PA"], ["AP", "AP", "AP", "PA"]),
        ("score", ["85%", "0,5", "1e-3", "1"], [0.85, 0.5, 0.001, 1]),
    ],
)
def test_column_types(folder, header, typed, expected):
    assert column(folder, header, typed).tolist() == (expected or typed)
