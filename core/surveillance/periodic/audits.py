from ...checks.audit import report
from ...checks.audit.check import AUDIT
from ...checks.notices import stand_in_notice
from ...render.blocks import Block, Lead, Text
from ...render.phrases import moment
from .period import Period

TITLE = "Audits"


def blocks(period: Period) -> list[Block]:
    found: list[Block] = []
    for audit, run in period.audits:
        found.append(Lead(f"Audit of {audit.name}"))
        if run is None:
            state = "Its labels were withdrawn." if audit.latest_run else "It has no result yet."
            found.append(Text(f"It was drawn on {moment(audit.created)}. {state}"))
            continue
        result = AUDIT.result_of(run)
        missed = sum(each.missed for each in result.wrong)
        found += [
            report.banner(result),
            *stand_in_notice(run.sets),
            *report.verdict_table(result),
            report.value_table(result),
            Text(
                f"Missed by the device, among those graded: {missed:,}. The details are in run {run.id}.",
                quiet=True,
            ),
        ]
    return found
