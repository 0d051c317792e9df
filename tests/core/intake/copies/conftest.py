import io

import numpy as np
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.store.adding import add_upload
from tests.builders import everything_in
from tests.core.intake.copies.builders import (
    MARK,
    MARK_UID,
)


@pytest.fixture
def copied(tmp_path, workspace, opened, sets):
    def copied(*files):
        (tmp_path / "own").mkdir()
        for number, data in enumerate(files):
            (tmp_path / "own" / f"{number:03}").write_bytes(data)
        entries = [Entry(f"top/{number:03}", io.BytesIO(data)) for number, data in enumerate(files)]
        own, copies = (
            open_images(tmp_path / "own"),
            sets.open(add_upload(opened, entries, name="Upload")),
        )
        kept = everything_in(workspace)
        assert MARK not in kept and MARK_UID.encode() not in kept
        assert copies.table.equals(own.table) and copies.records.picture.equals(own.records.picture)
        for row in range(len(own)):
            np.testing.assert_array_equal(copies.pixels(row), own.pixels(row))
        return copies

    return copied
