from ...render.blocks import Block, Bullets, Table
from .period import Period

TITLE = "Data and exclusions"


def blocks(period: Period) -> list[Block]:
    rows = []
    references = {run.sets[0].fingerprint: run.sets[0] for run, _ in period.status.looks}
    for summary in (*references.values(), *(run.sets[-1] for run, _ in period.status.looks)):
        excluded = "; ".join(f"{number:,} {kind}" for kind, number in summary.accounting.skipped.items())
        name = f"Reference: {summary.name}" if summary.role == "reference" else summary.name
        rows.append(
            [name, f"{summary.accounting.used:,}", f"{summary.accounting.patients:,}", excluded or "None"]
        )
    notes = [f"{result.batch}: {note}" for result in period.looks for note in result.notes]
    return [
        Table(["Set", f"{summary.accounting.unit.capitalize()}s", "Patients", "Excluded"], rows),
        Bullets(notes),
    ]
