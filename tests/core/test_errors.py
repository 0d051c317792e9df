import ast
import re
import socket
import threading
import urllib.error
from pathlib import Path

import pandas as pd
import pytest

from shiftwatch.core import InputError, errors, open_results, shift_test

CHECKOUT = Path(__file__).parents[2]
FOR_PROGRAMMERS = re.compile(r"(^|[ (])--[a-z]|\b[a-z_]+=[ ,)]|\w\(\)")


def test_a_refusal_names_an_option_in_code_and_a_screen_in_the_dashboard(monkeypatch):
    cases = open_results(pd.DataFrame({"case": range(9), "score": 0.5}))
    with pytest.raises(InputError, match="--patient") as raised:
        shift_test(cases, cases)
    monkeypatch.setattr(errors, "_on_screen", threading.Event())
    assert errors.explain(raised.value) == str(raised.value)
    errors.speak_of_screens()
    assert errors.explain(raised.value).endswith(
        "false alarms. Under Data, answer how its patients are told apart."
    )


def texts_for_anyone(node):
    """The strings in this code, less docstrings and those that are marked as for code."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield from () if getattr(key, "value", "") == "in_code" else texts_for_anyone(value)
    elif getattr(node, "arg", "") != "in_code" and not (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        for child in ast.iter_child_nodes(node):
            yield from texts_for_anyone(child)


def test_no_text_that_a_screen_can_show_names_a_flag_or_an_argument():
    files = [
        file
        for top in ("core", "pages")
        for file in (CHECKOUT / top).rglob("*.py")
        if "cli" not in file.parts
    ]
    texts = [text for file in files for text in texts_for_anyone(ast.parse(file.read_text()))]
    assert len(texts) > 5000
    assert [
        text
        for text in texts
        if " " in text and FOR_PROGRAMMERS.search(text) and not text.isupper() and "SELECT" not in text
    ] == []


def test_a_failed_download_gives_its_reason():
    try:
        raise urllib.error.URLError("raw") from socket.gaierror(-2, "raw")
    except OSError as error:
        assert "may be offline" in errors.why_not_downloaded(error)
    assert errors.why_not_downloaded(urllib.error.HTTPError("", 503, "", {}, None)).endswith("status 503")
