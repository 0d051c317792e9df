import os

from tests.builders import folder_of, shiftwatch


def test_inspect_and_the_set_commands(tmp_path):
    folder = folder_of(tmp_path / "a", 4, site=["Zürich", "Bern"] * 2)
    (folder / "bad.png").write_text("[red]x")
    found = shiftwatch("inspect", folder, "--json")
    assert (found["images"], found["patients"], found["skipped"][0]["file"]) == (4, 4, "bad.png")
    assert "bad.png" in shiftwatch("inspect", folder).stdout
    shiftwatch("add", folder)
    shiftwatch("subset", "a", "眼", "--where", "site=Zürich", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert [(s["name"], s["images"]) for s in shiftwatch("rename", "a", "all", "--json")] == [
        ("all", 4),
        ("眼", 2),
    ]
    assert shiftwatch("delete", "all", "--json") == []
