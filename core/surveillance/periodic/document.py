"""The periodic report. A section is a file here with a TITLE and a function `blocks` of the period."""

from ...render.blocks import Document, Section
from ...render.phrases import moment
from . import (
    device,
    exclusions,
    findings,
    methods,
    performance,
    provenance,
    robustness,
    shifts,
    sign_off,
    summary,
    timeline,
    triage,
)
from .period import Period

SECTIONS = (
    summary,
    device,
    exclusions,
    timeline,
    shifts,
    performance,
    triage,
    robustness,
    findings,
    methods,
    provenance,
    sign_off,
)


def document_of(period: Period) -> Document:
    device = period.plans[-1].terms.device
    subtitle = f"{device.name} {device.model_version}, {device.manufacturer}. {period.start} to {period.end}"
    sections = [Section(section.TITLE, section.blocks(period)) for section in SECTIONS]
    return Document(
        "Periodic surveillance report",
        subtitle,
        f"Shiftwatch, {moment(period.issued)}",
        sections,
        contents=True,
    )
