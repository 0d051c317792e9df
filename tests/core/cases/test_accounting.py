from shiftwatch.core import open_images
from shiftwatch.core.cases.accounting import Skipped, skipped_frame
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.format_2 import with_causes
from tests.builders import folder_of, noise, save


def test_rows_for_images_that_were_never_handed_in_are_no_loss(tmp_path):
    folder = folder_of(tmp_path / "a", 40, site=["North", "South"] * 20)
    for path in sorted(folder.glob("*.png"))[3::2]:
        path.unlink()
    images = open_images(folder)
    assert [images.where({"site": [site]}).accounting().lost_share for site in ("North", "South")] == [0, 0]


def test_unreadable_files_are_counted_by_cause_however_the_set_was_stored(opened, sets, tmp_path):
    folder = folder_of(tmp_path / "a", 3)
    for length in (500, 900):
        (folder / f"{length}.png").write_bytes(save(tmp_path / "x.png", noise(9)).read_bytes()[:length])
    (folder / "empty.png").touch()
    (folder / "notes.txt").write_text("No image")
    (folder / "gone.png").symlink_to(folder / "nowhere")
    expected = {"A link to a file that is gone": 1, "Cut short or damaged": 2, "The file is empty": 1}
    for images in (open_images(folder), sets.open(add_path(opened, folder, Reading()))):
        assert images.accounting().unreadable == expected
        assert list(images.skipped) == ["file", "reason", "kind"]
    assert with_causes(images.skipped).equals(skipped_frame(images.left_out))


def test_the_text_that_a_stored_sets_hash_rests_on_has_no_cause():
    found = repr(Skipped.unreadable("a", "Empty", "."))
    assert found == "Skipped(file='a', reason='Empty.', kind=<Fate.UNREADABLE: 'unreadable'>)"
