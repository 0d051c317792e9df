"""A second person approves a report. Its PDF is then set again from the same pages, with both names."""

import hashlib
import zlib
from typing import Any

import msgspec

from ...errors import InputError
from ...files import now
from ...render.blocks import Section
from ...store.anchors import trail_anchor
from ...store.database import Connection
from ...store.reports import Issued, issue, issued_pdf, list_issued
from ...store.trail import events
from ...store.workspace import Workspace
from .sign_off import APPROVED, MEANINGS, PREPARED, TITLE, SignedOff, SignOff, sign_off_blocks


def sign_offs(workspace: Workspace, report_id: str) -> dict[str, SignOff]:
    """By step. A report of format 2 has none."""
    with workspace.reading() as connection:
        return _steps(connection, report_id)


def _steps(connection: Connection, report_id: str) -> dict[str, SignOff]:
    return {each.step: each for _, each in events(connection, SignedOff, f"{report_id} ")}


def record_preparation(
    workspace: Workspace, report: Issued, prepared: SignOff, pages: dict[str, Any]
) -> None:
    packed = zlib.compress(msgspec.json.encode(pages))
    issue(workspace, f"pages {report.id}", f"{report.title}, as pages for its approval", lambda: packed)
    workspace.record(SignedOff(f"{report.id} {PREPARED}", f"Prepared the report {report.title}", prepared))


def approve(workspace: Workspace, report: Issued) -> SignOff:
    workspace.require(SignedOff)
    digest = hashlib.sha256(issued_pdf(workspace, report.id)).hexdigest()
    with workspace.changing(SignedOff) as change:
        steps = _steps(change.connection, report.id)
        if not (prepared := steps.get(PREPARED)):
            raise InputError(
                "This report has a block to sign by hand, and no recorded author. Issue a new one to approve."
            )
        if earlier := steps.get(APPROVED):
            raise InputError(f"{earlier.who} has approved this report already.")
        if workspace.actor.is_called(prepared.who):
            raise InputError(f"{prepared.who} prepared this report, so another person must approve it.")
        approved = SignOff(APPROVED, workspace.actor.name, now(), MEANINGS[APPROVED], digest)
        change.append(SignedOff(f"{report.id} {APPROVED}", f"Approved the report {report.title}", approved))
    report_pdf(workspace, report)
    return approved


def report_pdf(workspace: Workspace, report: Issued) -> bytes:
    """As it was approved, or else as it was prepared."""
    if not (approved := (steps := sign_offs(workspace, report.id)).get(APPROVED)):
        return issued_pdf(workspace, report.id)

    def render() -> bytes:
        from ...render.pdf import laid_out_section, typeset

        [stored] = list_issued(workspace, f"pages {report.id}")
        pages = msgspec.json.decode(zlib.decompress(issued_pdf(workspace, stored.id)))
        pages["sections"][-1] = laid_out_section(Section(TITLE, sign_off_blocks(steps[PREPARED], approved)))
        return typeset(pages, approved.when, trail_anchor(workspace))

    # Whoever asks first has it made, in case the approver's process was cut off.
    made = issue(workspace.for_upkeep(), f"approved {report.id}", f"{report.title}, as approved", render)
    return issued_pdf(workspace, made.id)
