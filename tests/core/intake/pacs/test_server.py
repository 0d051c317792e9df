import pytest

from shiftwatch.core import InputError
from shiftwatch.core.intake.pacs.server import named_server


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "No PACS is named"),
        ({"URL": "pacs.invalid/dicom-web"}, "must be an address"),
        ({"URL": "https://pacs.invalid:port"}, "must be an address"),
        ({"URL": "https://reader:zqsecret@pacs.invalid"}, "may hold no user"),
        ({"URL": "http://pacs.invalid", "TOKEN": "zqsecret"}, "not sent over plain HTTP"),
        ({"URL": "https://pacs.invalid", "PASSWORD": "zqsecret"}, "go together"),
        ({"URL": "https://pacs.invalid", "TOKEN": "zq\nsecret"}, "a character that no token has"),
        ({"URL": "https://pacs.invalid", "TIMEOUT": "soon"}, "a number of seconds"),
    ],
)
def test_a_faulty_setting_is_named_and_never_quoted(monkeypatch, settings, message):
    for name, value in settings.items():
        monkeypatch.setenv(f"SHIFTWATCH_PACS_{name}", value)
    with pytest.raises(InputError, match=message) as raised:
        named_server()
    assert "secret" not in str(raised.value)
