import io

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.errors import DamagedError
from shiftwatch.core.store.attachments import Attachments
from shiftwatch.core.store.verification import verify
from tests.builders import everything_in


def test_an_attachment_is_sealed_and_leaves_nothing_when_it_is_removed(opened):
    store = Attachments(opened)
    item = store.add("finding", "C:\\scans\\zqmark Example.png", io.BytesIO(b"zqmark"))
    assert (item.name, store.content(item)) == ("zqmark Example.png", b"zqmark")
    assert opened.trail()[-1].kind == "export" and "zqmark" not in str(opened.trail())
    (store.folder(item) / "content").write_bytes(b"other!")
    assert "attachment" in verify(opened).problems[0]
    with pytest.raises(DamagedError):
        store.content(item)
    store.delete(item)
    assert verify(opened).problems == [] and b"zqmark" not in everything_in(opened.home.path)


@pytest.mark.parametrize(("size", "fault"), [(0, "empty"), (50_000_001, "too large")])
def test_one_past_the_limits_is_refused(opened, size, fault):
    with pytest.raises(InputError, match=f"a.pdf is {fault}"):
        Attachments(opened).add("finding", "a.pdf", io.BytesIO(bytes(size)))
