from tests.builders import noise, save
from tests.core.intake.builders import read


def test_unmatched_and_ambiguous_rows_are_all_reported(folder):
    for number, place in enumerate(("a", "b")):
        save(folder / place / "twin.png", noise(10 + number))
    rows = ["im0,1", "im1,2", "im1.png,3", "im2.png,4", "gone.png,5", "twin.png,6", "a\\twin.png,7"]
    images = read(folder, "\n".join(["file,patient", *rows]))
    assert dict(images.table[["file", "patient"]].values) == {
        "a/twin.png": "7",
        "im0.png": "1",
        "im2.png": "4",
    }
    assert images.skipped.groupby("kind").file.agg(list).to_dict() == {
        "ambiguous row in the table": ["im1.png", "twin.png"],
        "in the table but not found": ["gone.png"],
        "no row in the table": ["b/twin.png", "im1.png", "im3.png"],
    }


def test_a_row_for_another_folder_is_not_borrowed(tmp_path):
    save(tmp_path / "s" / "train" / "1.png", noise(0))
    save(tmp_path / "s" / "test" / "2.png", noise(1))
    images = read(tmp_path / "s", "file,label\ntrain/1.png,a\ntrain/2.png,b\n")
    assert images.table.label.fillna("none").tolist() == ["none", "a"]
    assert "test/2.png" in images.notices[0]
