import pytest

from tests.builders import noise, save
from tests.core.intake.builders import NAMES


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(NAMES):
        save(tmp_path / "images" / name, noise(number))
    return tmp_path / "images"
