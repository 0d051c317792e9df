import pytest

from shiftwatch.core import InputError
from shiftwatch.core.checks.shift.settings import Settings


@pytest.mark.parametrize(
    "options", [{"method": "x"}, {"alpha": 5}, {"alpha": 0}, {"permutations": 5}, {"network": "resnet18"}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(InputError):
        Settings(**options)
