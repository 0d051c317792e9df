import sys

from streamlit.testing.v1 import AppTest


def test_a_redraw_whose_tab_has_gone_ends_quietly(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit replaces it.

    def screen():
        import streamlit as st

        from shiftwatch.pages.parts.session import workspace

        st.text("Before")
        st.text(workspace().actor.name)

    drawn = AppTest.from_function(screen, default_timeout=180).run()  # Without a browser, it has no headers.
    assert not drawn.exception and [each.value for each in drawn.text] == ["Before"]
