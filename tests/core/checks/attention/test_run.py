from tests.builders import folder_of, pdf_text, shiftwatch


def test_one_image_of_one_set_is_mapped_and_a_pdf_describes_only_what_it_holds(tmp_path):
    folder = folder_of(tmp_path / "a", 24, label=["no", "yes"] * 12)
    assert "need a model" in shiftwatch("attention", folder, status=2).stderr
    shiftwatch("stand-in", folder, "--name=Mine")
    command = ("attention", folder, "--model=Mine", "--reference-image=secret0x003_0.png", "--pdf")
    shiftwatch(*command, tmp_path / "plain.pdf")
    shiftwatch(*command, tmp_path / "maps.pdf", "--with-images")
    plain, maps = pdf_text(tmp_path / "plain.pdf"), pdf_text(tmp_path / "maps.pdf")
    assert "Maps were made of 1 image" in plain and "The scores are those of Mine" in plain
    assert "Yellow marks" not in plain and "Yellow marks" in maps and "secret0x003" in maps
