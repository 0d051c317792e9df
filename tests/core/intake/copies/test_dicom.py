import io
import struct
from pathlib import Path

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate, encapsulate_extended, generate_frames

from shiftwatch.core.cases.pixels.decode import decode
from shiftwatch.core.errors import UnreadableImageError
from shiftwatch.core.intake.copies.stripping import without_identifiers
from tests.builders import dicom
from tests.core.intake.copies.builders import (
    DEEP,
    FILES,
    MARK,
    MARK_UID,
    PICTURE,
    PIXELS,
    TEXT,
    marked_jpeg,
    saved,
    segment,
    written,
)


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    dataset.private_block(0x0029, "Maker", create=True).add_new(1, "LO", TEXT)
    dataset.ReferencedSOPInstanceUID = MARK_UID
    return dataset


def marked_jpeg_2000(data):
    """A comment in the main header and one in the first tile's, and bytes after the end."""
    tile, comment = data.index(b"\xff\x90\x00\x0a"), segment(0x64, b"\0\1" + MARK)
    length = int.from_bytes(data[tile + 6 : tile + 10])
    start = (
        data[tile : tile + 6] + (length and length + len(comment)).to_bytes(4) + data[tile + 10 : tile + 12]
    )
    return data[:tile] + comment + start + comment + data[tile + 12 :] + MARK


def jp2_with_boxes():
    data, box = saved(PICTURE, "JPEG2000", comment=MARK), struct.pack(">I4s", 8 + len(MARK), b"xml ") + MARK
    start = data.index(b"jp2c") - 4
    return data[:start] + box + data[start:] + box


@pytest.mark.filterwarnings("ignore:The pixel data is")
@pytest.mark.parametrize(
    "syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_dicom_keeps_its_columns_and_look_up_tables_at_every_depth(copied, tmp_path, syntax):
    columns = {"PatientID": TEXT, "PatientSex": "F", "PatientAge": "061Y", "SeriesDate": "20250102"}
    columns |= {"SpecificCharacterSet": "ISO_IR 192", "InstitutionName": "Zürich", "ViewPosition": "PA"}
    texts = dict.fromkeys(("ImagePresentationComments", "WindowCenterWidthExplanation", "RescaleType"), TEXT)
    icon = [item(PixelData=MARK, BitsAllocated=8)]
    table = item(LUTDescriptor=[4096, 0, 16], LUTData=(np.arange(4096, dtype="<u2") ** 2).tobytes())
    table.LUTExplanation, table.InstitutionName, table.IconImageSequence = TEXT, TEXT, icon
    windows = [item(FrameVOILUTSequence=[item(WindowCenter=c, WindowWidth=900, **texts)]) for c in (9, 2000)]
    rescale = [item(PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-99, **texts)])]
    files = []
    for pixels, tags in (
        (DEEP[..., 0], {"VOILUTSequence": [table], "PaletteColorLookupTableUID": MARK_UID}),
        (
            np.stack([DEEP[..., 0], DEEP[..., 1]]),
            {"PerFrameFunctionalGroupsSequence": windows, "SharedFunctionalGroupsSequence": rescale},
        ),
    ):
        dataset = dicom(tmp_path / "one", pixels, bits=12, IconImageSequence=icon, **columns, **texts, **tags)
        dataset.add_new(0x60003000, "OW", MARK)
        dataset.preamble, dataset.file_meta.SourceApplicationEntityTitle = MARK.ljust(128), TEXT
        dataset.PixelData += MARK
        files.append(written(dataset, syntax))
    copies = copied(*files)
    assert copies.table[["sex", "age", "institution"]].values.tolist() == [["F", 61, "Zürich"]] * 2
    for row in range(2):  # A deflated file hides its marker from a search of the bytes.
        kept = pydicom.dcmread(io.BytesIO(copies.original(row).content))
        assert TEXT not in str(kept) and MARK_UID not in str(kept) and MARK not in kept.PixelData


def test_an_overlay_in_the_unused_bits_goes(copied, tmp_path):
    dataset = dicom(tmp_path / "one", DEEP[..., 0], bits=12)
    dataset.PixelData = (DEEP[..., 0] | np.eye(32, 48, dtype=np.uint16) << 15).tobytes()
    dataset.add_new(0x60000102, "US", 15)
    kept = pydicom.dcmread(io.BytesIO(copied(written(dataset)).original(0).content))
    assert kept.PixelData == DEEP[..., 0].tobytes()


@pytest.mark.parametrize(
    ("syntax", "colours", "frame"),
    [
        (uid.JPEGBaseline8Bit, "YBR_FULL_422", FILES["jpeg turned 6"]),
        (uid.JPEGBaseline8Bit, "RGB", FILES["jpeg rgb"]),
        (uid.JPEG2000Lossless, "RGB", jp2_with_boxes()),
        (
            uid.JPEG2000Lossless,
            "RGB",
            marked_jpeg_2000(saved(PICTURE, "JPEG2000", no_jp2=True, tile_size=(32, 32))),
        ),
    ],
    ids=["jpeg", "rgb jpeg", "jp2", "tiles"],
)
def test_every_frame_inside_dicom_loses_its_segments(copied, tmp_path, syntax, colours, frame):
    dataset = dicom(tmp_path / "one", np.stack([PIXELS] * 3), "RGB", PhotometricInterpretation=colours)
    dataset.PixelData = encapsulate([frame] * 3, fragments_per_frame=2)
    files = [written(dataset, syntax)]
    dataset.SOPInstanceUID = uid.generate_uid()  # Or it would be the same object, sent again.
    dataset.PixelData, dataset.ExtendedOffsetTable, dataset.ExtendedOffsetTableLengths = encapsulate_extended(
        [frame] * 3
    )
    assert len(copied(*files, written(dataset))) == 2


def test_real_compressed_dicom_loses_its_segments(copied, data):
    files = []
    for path in sorted((data / "dicom").iterdir()):
        dataset = pydicom.dcmread(path, force=True)
        if "J" in path.name:
            [frame] = generate_frames(dataset.PixelData, number_of_frames=1)
            mark = marked_jpeg if frame.startswith(b"\xff\xd8") else marked_jpeg_2000
            dataset.PixelData = encapsulate([mark(frame)])
            files.append(written(dataset))
    assert len(copied(*files)) == 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pydicoms_odd_files_show_the_same_pictures(opened):
    folder = Path(pydicom.__file__).parent / "data" / "test_files"
    shown = 0
    for path in sorted(folder.glob("*.dcm")):
        try:
            own = decode(path.read_bytes())[0]
        except UnreadableImageError:
            continue
        copy = decode(without_identifiers(path.read_bytes(), opened.home))[0]
        np.testing.assert_array_equal(copy.unit(0, 4095), own.unit(0, 4095), path.name)
        shown += 1
    assert shown > 40
