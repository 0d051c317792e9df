from dataclasses import replace

import pytest

from shiftwatch.core.store.actor import Actor
from shiftwatch.core.surveillance.findings import ConflictError, edit_finding, find_finding


def test_two_editors_never_overwrite_each_other(opened, finding):
    one, other = (replace(opened, actor=Actor(f"{name}@example.org")) for name in ("first", "second"))
    edit_finding(one, finding, {"owner": "A", "root_cause": "Camera"})
    edit_finding(other, finding, {"owner": "", "action": "Retrain"})
    with pytest.raises(ConflictError, match="root cause to 'Camera'"):
        edit_finding(other, finding, {"root_cause": "Lighting"})
    now = find_finding(opened, finding.id)
    assert (now.owner, now.root_cause, now.action) == ("A", "Camera", "Retrain")
    *_, first, second = (entry for entry in opened.trail() if entry.kind == "finding")
    assert (first.who, second.who, second.earlier) == ("first@example.org", "second@example.org", first.value)
