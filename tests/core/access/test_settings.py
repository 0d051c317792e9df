import pytest

from shiftwatch.core import InputError
from shiftwatch.core.access.settings import access_for
from shiftwatch.core.home import Home


def test_half_a_sign_in_setting_stops_the_server_from_starting_open(monkeypatch):
    monkeypatch.setenv("SHIFTWATCH_OIDC_ISSUER", "https://issuer.invalid")
    with pytest.raises(InputError, match="also needs SHIFTWATCH_OIDC_CLIENT_ID"):
        access_for(Home.at(), "127.0.0.1")
