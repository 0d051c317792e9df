"""What a DICOM object is: a study's own image, another picture beside it, or no picture at all."""

import pydicom
from pydicom import uid

from ...cases.accounting import Fate

_CAPTURES = "1.2.840.10008.5.1.4.1.1.7."
_DERIVED_PICTURES = (uid.SegmentationStorage, uid.ParametricMapStorage, uid.RTDoseStorage)
_MODALITIES_OF_NO_SCANNER = ("OT", "SC", "DOC")
_OTHERS = {
    "Key Object": Fate.KEY_OBJECT,
    "Presentation State": Fate.PRESENTATION_STATE,
    "Directory": Fate.DIRECTORY,
    " SR ": Fate.REPORT,
    "Report Storage": Fate.REPORT,
}
_RANK_OF_A_CAPTURE = 4


def text(dataset: pydicom.Dataset, keyword: str) -> str:
    """Several values are joined as DICOM writes them."""
    value = dataset.get(keyword)
    values = value if isinstance(value, pydicom.multival.MultiValue) else [value]
    return "\\".join(str(each).strip() for each in values if each is not None).strip("\\")


def sop_class(dataset: pydicom.Dataset) -> uid.UID:
    meta = getattr(dataset, "file_meta", pydicom.Dataset())
    return uid.UID(text(dataset, "SOPClassUID") or text(meta, "MediaStorageSOPClassUID"))


def kind_and_rank(dataset: pydicom.Dataset) -> tuple[str, int | None]:
    """As `Links` holds them."""
    kind = sop_class(dataset)
    if "Rows" in dataset and kind != uid.MRSpectroscopyStorage:
        return _of_a_picture(dataset, kind)
    if named := next((fate for words, fate in _OTHERS.items() if words in kind.name), None):
        return named, None
    if "ContentSequence" in dataset and "ValueType" in dataset:
        return Fate.REPORT, None
    # An image that is cut short before its size is still an image, and a lost one.
    is_other = kind.is_valid and "Image Storage" not in kind.name and kind not in _DERIVED_PICTURES
    return (Fate.OTHER_OBJECT, None) if is_other else ("", 0)


def _of_a_picture(dataset: pydicom.Dataset, kind: uid.UID) -> tuple[str, int]:
    image_type = text(dataset, "ImageType").upper().split("\\")
    if f"{kind}.".startswith(_CAPTURES) or kind in _DERIVED_PICTURES:
        # Cameras and converters write captures too, so the signs of a program's output are counted.
        signs = (
            kind in _DERIVED_PICTURES,
            "DERIVED" in image_type,
            text(dataset, "Modality") in _MODALITIES_OF_NO_SCANNER,
        )
        rank = _RANK_OF_A_CAPTURE + sum(signs)
    else:
        rank = 0
    if {"LOCALIZER", "SCOUT"} & set(image_type):
        return Fate.LOCALISER, rank + 3
    if "For Processing" in kind.name or text(dataset, "PresentationIntentType") == "FOR PROCESSING":
        return Fate.FOR_PROCESSING, rank + 2
    if rank:
        return Fate.DERIVED if kind in _DERIVED_PICTURES else Fate.CAPTURE, rank
    return (Fate.DERIVED, 1) if image_type[:2] == ["DERIVED", "SECONDARY"] else ("", 0)
