from ...render.blocks import Block, Table
from ...render.phrases import moment
from .period import Period

TITLE = "Provenance"


def blocks(period: Period) -> list[Block]:
    used = dict.fromkeys(item for result in period.looks for item in result.versions.items())
    check = " ".join(period.trail_problems[:5]) or "No record, stored set or model was changed or removed."
    rows = [
        ["Issued", f"By {period.issuer} on {moment(period.issued)}"],
        ["Check of the audit trail", " ".join([check, *period.trail_limits])],
        *map(list, used),
        ["Runs", ", ".join(run.id for run, _ in period.batches)],
    ]
    return [Table([], rows)]
