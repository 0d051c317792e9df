"""A DICOM file with only what its picture and its columns need."""

import io
from itertools import chain

import numpy as np
import pydicom
from pydicom import uid
from pydicom.datadict import keyword_for_tag
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from ...cases.pixels.codestreams import bare_codestream
from ...cases.pixels.dicom import PIXEL_KEYWORDS, check_picture, coded_frames, damage_reported, frame_count
from ...cases.pixels.dicom_parsing import read_dataset
from ...home import Home
from ..dicom.header import Header
from ..dicom.headers import TEXT_COLUMNS, header_of, keep_links
from ..dicom.kinds import kind_and_rank

# Numbers and coded terms only: no free text, UID or date.
_KEPT_AT_ANY_DEPTH = {
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PlanarConfiguration"),
    *("PhotometricInterpretation", "PixelPresentation", "PixelSpacing", "PixelAspectRatio"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"),
    *(f"{kind}PixelPadding{end}" for kind in ("", "Float", "DoubleFloat") for end in ("Value", "RangeLimit")),
    *("BurnedInAnnotation", "LossyImageCompression"),
    *("PixelIntensityRelationship", "PixelIntensityRelationshipSign", "PresentationLUTShape"),
    *("RescaleSlope", "RescaleIntercept", "WindowCenter", "WindowWidth", "VOILUTFunction"),
    *("ModalityLUTSequence", "VOILUTSequence", "LUTDescriptor", "LUTData"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
    *("PixelValueTransformationSequence", "FrameVOILUTSequence"),
    *(
        keyword.format(colour)
        for colour in ("Red", "Green", "Blue", "Alpha")
        for keyword in (
            "{}PaletteColorLookupTableDescriptor",
            "{}PaletteColorLookupTableData",
            "Segmented{}PaletteColorLookupTableData",
        )
    ),
}
_KEPT_AT_THE_TOP = {*chain(*TEXT_COLUMNS.values()), "SpecificCharacterSet", "Modality", *PIXEL_KEYWORDS}
_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)


def bare_dicom(data: bytes, home: Home) -> bytes:
    """An object that is no picture comes back as it is: the scan reads it, and no copy is kept."""
    with damage_reported():
        dataset = read_dataset(data)
        return data if kind_and_rank(dataset)[1] is None else bare_picture(dataset, header_of(dataset, home))


def bare_picture(dataset: pydicom.Dataset, header: Header) -> bytes:
    """Its IDs become keyed hashes, and the birth date an age."""
    with damage_reported():
        check_picture(dataset)
        columns, syntax = header.columns, dataset.file_meta.TransferSyntaxUID
        copy = _only(dataset, _KEPT_AT_ANY_DEPTH | _KEPT_AT_THE_TOP)
        if "PixelData" in dataset:
            copy.PixelData = _bare_frames(dataset) if syntax.is_encapsulated else _bare_values(dataset)
        if (kind := dataset.get("SOPClassUID")) in uid.UID_dictionary:
            copy.SOPClassUID = kind
        keep_links(copy, header.links)
        copy.PatientID = columns.get("patient", "")
        copy.StudyDate = columns.get("date", "").replace("-", "")
        copy.PatientAge = f"{int(columns['age']):03}Y" if "age" in columns else ""
        copy.file_meta = FileMetaDataset()
        copy.file_meta.TransferSyntaxUID = syntax
        copy.preamble = bytes(128)
        written = io.BytesIO()
        pydicom.dcmwrite(written, copy)
        return written.getvalue()


def _only(dataset: pydicom.Dataset, keywords: set[str]) -> pydicom.Dataset:
    copy = pydicom.Dataset()
    for tag in list(dataset.keys()):
        if keyword_for_tag(tag) not in keywords:
            continue
        if (element := dataset[tag]).VR == "SQ":
            copy.add_new(tag, "SQ", [_only(item, _KEPT_AT_ANY_DEPTH) for item in element.value])
        else:
            copy.add(element)
    return copy


def _bare_frames(dataset: pydicom.Dataset) -> bytes:
    frames = list(coded_frames(dataset))
    if dataset.file_meta.TransferSyntaxUID != uid.RLELossless:
        frames = [bare_codestream(frame) for frame in frames]
    return encapsulate(frames)


def _bare_values(dataset: pydicom.Dataset) -> bytes:
    """Without bytes after the last frame, and without an overlay that is drawn in the unused bits."""
    samples = dataset.Rows * dataset.Columns * dataset.SamplesPerPixel * frame_count(dataset)
    values = dataset.PixelData[: (samples * dataset.BitsAllocated + 15) // 16 * 2]
    if dataset.get("BitsStored", 1) < dataset.BitsAllocated and any(
        map(dataset.group_dataset, _OVERLAY_GROUPS)
    ):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        stored = np.frombuffer(values, f"{order}u{dataset.BitsAllocated // 8}")
        return (stored & (2**dataset.BitsStored - 1)).astype(stored.dtype).tobytes()
    return values
