"""The periodic report. A section is a file here with a TITLE and a function `blocks` of the period.

A section that gives no blocks is left out.
"""

import pandas as pd

from ...render.blocks import Document, Section, Table, flattened
from ...render.charts import Heatmap
from ...render.csv_export import to_csv
from ...render.phrases import moment
from . import (
    audits,
    device,
    exclusions,
    findings,
    incidents,
    methods,
    performance,
    provenance,
    robustness,
    shifts,
    sign_off,
    sites,
    summary,
    triage,
)
from .period import Period

SECTIONS = (
    summary,
    sites,
    shifts,
    findings,
    incidents,
    performance,
    audits,
    exclusions,
    triage,
    robustness,
    device,
    methods,
    provenance,
    sign_off,
)


def document_of(period: Period) -> Document:
    device = period.plans[-1].terms.device
    subtitle = f"{device.name} {device.model_version}, {device.manufacturer}. {period.start} to {period.end}"
    sections = [Section(section.TITLE, blocks) for section in SECTIONS if (blocks := section.blocks(period))]
    return Document(
        "Periodic surveillance report",
        subtitle,
        f"Shiftwatch, {moment(period.issued)}",
        sections,
    )


def tables_of(document: Document) -> bytes:
    """Its tables one below the other, as CSV. Each row starts with its section and the number of its table."""
    rows, number = [], 0
    for section in document.sections[:-1]:
        for block in flattened(section.blocks):
            table = (
                block.as_table()
                if isinstance(block, Heatmap)
                else (block.header, block.rows)
                if isinstance(block, Table)
                else None
            )
            if table:
                number += 1
                rows += [[section.title, number, *row] for row in (table[0], *table[1]) if row]
    cells = pd.DataFrame([dict(enumerate(row)) for row in rows]).fillna("")
    return to_csv(
        cells.set_axis(["Section", "Table", *(f"Column {n}" for n in range(1, cells.shape[1] - 1))], axis=1)
    )
