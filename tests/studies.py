"""Synthetic DICOM studies, as a PACS holds them after a device has answered. Every identifier holds MARK."""

import copy
import io

import highdicom as hd
import numpy as np
import pydicom
from pydicom import uid
from pydicom.sr.codedict import codes

from tests.builders import noise

MARK, MARK_UID = "zqmark", "1.2.826.0.1.77770077"
ITEMS = {
    "Finding": "condition",
    "Probability": "score",
    "Assessment": "decision",
    "Algorithm Version": "version",
}
ITEM_OPTIONS = [f"--item={name}={meaning}" for name, meaning in ITEMS.items()]


def new_uid(*parts):
    return uid.generate_uid(f"{MARK_UID}.", list(map(str, parts)))


def concept(meaning):
    return hd.sr.CodedConcept(meaning.upper().replace(" ", "")[:16], "99TEST", meaning)


def other(number, sop_class, name, like=None, **tags):
    """An object of the study with this number, or of the study of `like`."""
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    study = {
        "PatientID": f"{MARK}-id-{number}",
        "PatientName": f"{MARK}^{number}",
        "PatientBirthDate": "19600615",
        "PatientSex": "F",
        "AccessionNumber": f"{MARK}{number}",
        "StudyInstanceUID": new_uid(number),
        "StudyDate": "20250314",
        "StudyTime": "101500",
        "StudyID": MARK,
        "StudyDescription": "Chest PA",
        "ReferringPhysicianName": f"Dr^{MARK}",
    }
    dataset.update({key: like.get(key) for key in study} if like else study)
    dataset.SOPClassUID, dataset.SeriesInstanceUID = sop_class, new_uid(number, name, "series")
    dataset.SOPInstanceUID = new_uid(number, name)
    dataset.update(tags)
    return dataset


def image(
    number, pixels=None, name="image", sop_class=uid.DigitalXRayImageStorageForPresentation, like=None, **tags
):
    usual = {
        "Modality": "DX",
        "ImageType": ["ORIGINAL", "PRIMARY"],
        "Manufacturer": "Scanners",
        "StationName": "XR1",
    }
    dataset = other(number, sop_class, name, like, **usual | tags)
    pixels = noise(list(f"{number} {name}".encode()))[..., 0] if pixels is None else pixels
    dataset.set_pixel_data(
        pixels, "RGB" if pixels.ndim == 3 else "MONOCHROME2", 8 * pixels.itemsize, generate_instance_uid=False
    )
    return dataset


def capture(source, **tags):
    """The device's overlay, with the patient's name among its pixels."""
    pixels = np.dstack([source.pixel_array] * 3).astype(np.uint8)
    pixels[8:24, 8:24, 0] = 255
    pixels.reshape(-1)[: len(MARK)] = list(MARK.encode())
    usual = {"Modality": "OT", "ImageType": ["DERIVED", "SECONDARY"], "Manufacturer": "Devices"}
    return image(
        source.SOPInstanceUID, pixels, "capture", uid.SecondaryCaptureImageStorage, source, **usual | tags
    )


def number_item(name, value, unit=codes.UCUM.NoUnits, relationship="CONTAINS"):
    return hd.sr.NumContentItem(concept(name), value, unit, relationship_type=relationship)


def code_item(name, value, *below):
    return _with(hd.sr.CodeContentItem(concept(name), concept(value), relationship_type="CONTAINS"), below)


def text_item(name, value):
    return hd.sr.TextContentItem(concept(name), value, relationship_type="CONTAINS")


def container(name, *below):
    return _with(hd.sr.ContainerContentItem(concept(name), relationship_type="CONTAINS"), below)


def _with(item, below):
    if below:
        item.ContentSequence = list(below)
    return item


def plain_report(source, *items, name="report", **tags):
    usual = {
        "Modality": "SR",
        "Manufacturer": "Devices",
        "ValueType": "CONTAINER",
        "ContentDate": source.StudyDate,
    }
    dataset = other(source.SOPInstanceUID, uid.EnhancedSRStorage, name, source, **usual | tags)
    dataset.ConceptNameCodeSequence = [concept("Report")]
    dataset.ContentSequence = [text_item("Comment", f"Seen for {MARK}"), *items]
    return dataset


def report(source, scores, version="1.0", name="report", **options):
    """TID 1500, as highdicom writes it: a group for each condition, with a decision at 0.5."""
    algorithm = hd.sr.AlgorithmIdentification(f"Device of {MARK}", version)
    groups = [
        hd.sr.MeasurementsAndQualitativeEvaluations(
            hd.sr.TrackingIdentifier(new_uid(condition), f"{MARK} {condition}"),
            finding_type=concept(condition),
            measurements=[
                hd.sr.Measurement(concept("Probability"), score, codes.UCUM.NoUnits, algorithm_id=algorithm)
            ],
            qualitative_evaluations=[
                hd.sr.QualitativeEvaluation(
                    concept("Assessment"), codes.SCT.Present if score >= 0.5 else codes.SCT.Absent
                )
            ],
        )
        for condition, score in scores.items()
    ]
    observer = hd.sr.ObserverContext(
        codes.DCM.Person, hd.sr.PersonObserverIdentifyingAttributes(f"{MARK}^Reader")
    )
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer), codes.LN.CTUnspecifiedBodyRegion, imaging_measurements=groups
    )
    series, instance = (new_uid(source.SOPInstanceUID, name, part) for part in ("series", "instance"))
    return hd.sr.Comprehensive3DSR(
        [copy.deepcopy(source)], content, series, 9, instance, 1, manufacturer="Devices", **options
    )


def as_bytes(dataset):
    dataset.save_as(written := io.BytesIO(), enforce_file_format=True)
    return written.getvalue()


def export(folder, objects):
    """As a PACS writes it: a folder a study, and files without an extension."""
    studies = {}
    for number, dataset in enumerate(objects):
        study = folder / f"ST{studies.setdefault(dataset.get('StudyInstanceUID'), len(studies)):05}"
        study.mkdir(parents=True, exist_ok=True)
        (study / f"IM{number:05}").write_bytes(as_bytes(dataset))
    return folder


def answered(source, score, **options):
    return [source, capture(source), report(source, {"Effusion": score}, **options)]


def chest_studies(data, days, failing_from, seed=0):
    """A study on each of these days, from public chest X-rays. The scores are synthetic, and rise from that day on."""
    import pandas as pd
    from PIL import Image

    rng = np.random.default_rng(seed)
    table = (
        pd.read_csv(data / "nih-chest" / "labels.csv")
        .drop_duplicates("patient")
        .sample(len(days), random_state=rng)
    )
    for (number, row), day in zip(table.iterrows(), days, strict=True):
        tags = {"StudyDate": f"{day:%Y%m%d}", "PatientSex": row.sex, "ViewPosition": row["view"]}
        pixels = np.asarray(Image.open(data / "nih-chest" / row.file).convert("L"))
        logit = rng.normal(-2 + 3 * (row.label != "no finding") + 3 * (day >= failing_from))
        yield answered(
            image(number, pixels, PatientAge=f"{min(row.age, 99):03}Y", **tags),
            float(round(1 / (1 + np.exp(-logit)), 4)),
        )
