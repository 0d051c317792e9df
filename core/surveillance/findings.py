"""Open findings, and record what people conclude. The product writes no conclusion."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files import new_id, now
from ..store.run import Run
from ..store.trail import latest_values
from ..store.workspace import Change, Workspace
from ..verdicts import Level, gravity
from ..wording import capitalised, listing
from .finding import FINDING_FIELDS, Finding, FindingChanged, FindingOpened, LateText
from .look import NO_RESULT, LookResult
from .monitors.signal import SITE, Signal
from .plan import Plan
from .status import PlanStatus, read_status


class ConflictError(InputError):
    """Someone else changed the same field first."""


class SavedInPartError(InputError):
    """The text is stored, but not all that was asked for was done."""


def list_findings(workspace: Workspace) -> list[Finding]:
    """Newest first."""
    with workspace.reading() as connection:
        return list(latest_values(connection, FindingChanged).values())[::-1]


def find_finding(workspace: Workspace, finding_id: str) -> Finding:
    for finding in list_findings(workspace):
        if finding.id == finding_id:
            return finding
    raise InputError(f"There is no finding '{finding_id}'. The history lists those there are.")


def edit_finding(
    workspace: Workspace, seen: Finding, values: dict[str, Any], *, close: bool | None = None
) -> Finding:
    """Apply the fields that differ from `seen`, the finding as its editor last saw it.

    Edits by others to other fields are kept. An edit by another to the same field is never overwritten.
    """
    values = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    edits = {name: value for name, value in values.items() if value != getattr(seen, name)}
    with workspace.changing(FindingChanged) as change:
        connection = change.connection
        current = latest_values(connection, FindingChanged)[seen.id]
        if current.closed and close is not False:
            if seen.closed or not edits:
                raise InputError(f"{current.closed_by} has closed this finding. Reopen it to change it.")
            text = "\n".join(f"{FINDING_FIELDS[name]}: {value or 'empty'}" for name, value in edits.items())
            changed, unfinished = _with_late_text(change, current, text)
        else:
            _refuse_clashes(seen, current, values, edits if not close else FINDING_FIELDS)
            changed, unfinished = _edited(change, replace(current, **edits), current, close)
    if unfinished:  # Only now, or the text would be rolled back with it.
        raise SavedInPartError(unfinished)
    return changed


def _refuse_clashes(seen: Finding, current: Finding, values: dict[str, Any], mine: Collection[str]) -> None:
    """Closing vouches for every field, so it must have seen them all."""
    if clashes := [
        name for name in mine if getattr(current, name) not in (getattr(seen, name), values.get(name))
    ]:
        said = listing(f"{FINDING_FIELDS[name].lower()} to '{getattr(current, name)}'" for name in clashes)
        raise ConflictError(
            f"Meanwhile someone else set the {said}. Nothing of yours is saved yet: check it, and save again."
        )


def _edited(change: Change, changed: Finding, current: Finding, close: bool | None) -> tuple[Finding, str]:
    """Also why it could not be closed."""
    lacking = [
        title.lower()
        for name, title in FINDING_FIELDS.items()
        if name != "due" and not getattr(changed, name)
    ]
    action = "Edited"
    if close and not lacking:
        changed, action = _closed(change, changed), "Closed"
    elif close is False:
        changed, action = (
            replace(changed, closed=None, closed_by="", closed_after_look=0, accepted=""),
            "Reopened",
        )
    if changed != current:
        change.append(FindingChanged(changed.id, f"{action} the finding {changed.title}", changed))
    open_ = f"What you wrote is saved. To close the finding, fill in: {'; '.join(lacking)}."
    return changed, open_ if close and lacking else ""


def _with_late_text(change: Change, current: Finding, text: str) -> tuple[Finding, str]:
    """What was closed stays as it was closed."""
    changed = replace(
        current, late_texts=(*current.late_texts, LateText(change.workspace.actor.name, now(), text))
    )
    change.append(FindingChanged(changed.id, f"Added text to the closed finding {changed.title}", changed))
    return changed, (
        f"{current.closed_by} closed this finding while you were writing. Your text is kept in its record, below. "
        "Reopen the finding if it changes the conclusion."
    )


def _closed(change: Change, finding: Finding) -> Finding:
    looks = read_status(change.connection, finding.plan).looks_of(finding.plan_version)
    return replace(finding, closed=now(), closed_by=change.workspace.actor.name, closed_after_look=len(looks))


def accept_change(workspace: Workspace, finding: Finding, reason: str) -> Finding:
    """Close it, and make the batches that show the change the baseline from which the next one is measured."""
    if not finding.can_be_accepted:
        raise InputError(
            "Only a change of images, results or volume can be accepted. Close this finding instead."
        )
    if finding.closed:
        raise InputError("This finding is closed. Reopen it to change it.")
    if not reason.strip():
        raise InputError("Accepting a change needs a reason. Say why it does no harm.")
    with workspace.changing(FindingChanged) as change:
        status = read_status(change.connection, finding.plan)
        current = next(each for each in status.findings if each.id == finding.id)
        if current.closed:
            accepted, unfinished = _with_late_text(change, current, f"Why it does no harm: {reason.strip()}")
        elif current.run in status.withdrawn:
            raise InputError(
                "Its batch was withdrawn, so it cannot become the baseline. Close the finding instead."
            )
        else:
            accepted, unfinished = _closed(change, replace(current, accepted=reason.strip())), ""
            change.append(
                FindingChanged(accepted.id, f"Accepted the change of the finding {accepted.title}", accepted)
            )
    if unfinished:
        raise SavedInPartError(unfinished)
    return accepted


def open_finding(workspace: Workspace, plan: Plan, title: str, description: str = "") -> Finding:
    """A person's own concern."""
    if not title.strip():
        raise InputError("A finding needs a title. Say in a few words what the concern is.")
    finding = Finding(
        new_id(),
        plan.id,
        plan.version,
        "",
        title.strip(),
        now(),
        level=Level.CHANGE,
        monitor="",
        description=description.strip(),
    )
    workspace.record(FindingChanged(finding.id, f"Opened the finding {finding.title}", finding))
    return finding


def note_late_results(change: Change, status: PlanStatus) -> None:
    """A finding about missing results stays for a person to close, but its figure no longer holds."""
    note = " Reports have come since, so this figure is out of date: see the plan's later look."
    for finding in status.open_findings:
        if finding.topic.rpartition(":")[2] == NO_RESULT and not finding.description.endswith(note):
            noted = replace(finding, description=finding.description + note)
            change.append(
                FindingOpened(finding.id, f"Noted late results for the finding {finding.title}", noted)
            )


def open_findings_for(change: Change, status: PlanStatus, run: Run, look: LookResult) -> None:
    """One for each signal that needs a person, unless an open finding is about the same thing."""
    raised_by = {earlier.id: result.number for earlier, result in status.looks} | {run.id: look.number}
    known = [
        f
        for f in status.open_findings
        if f.plan_version == look.plan_version and f.run not in status.withdrawn
    ]

    def is_about(finding: Finding, signal: Signal) -> bool:
        """All cases together and one group show the same thing, unless it began after the finding was opened."""
        if (finding.monitor, finding.topic) != (signal.monitor, signal.topic) or gravity(
            signal.level
        ) < gravity(finding.level):
            return False
        overlaps = "" in (finding.group, signal.group) and min(signal.span) <= raised_by[finding.run]
        return finding.group == signal.group or overlaps

    signals = [each for each in look.signals if each.level.needs_a_person]
    for signal in sorted(signals, key=lambda each: bool(each.group)):
        if any(is_about(finding, signal) for finding in known):
            continue
        groups = [
            each
            for each in signals
            if each.group and (each.monitor, each.topic) == (signal.monitor, signal.topic)
        ]
        clearest = (
            f", most clearly{groups[0].where}"
            if not signal.group and len(groups) == 1 and groups[0].attribute == SITE
            else ""
        )
        finding = Finding(
            new_id(),
            status.plan.id,
            look.plan_version,
            run.id,
            f"{signal.title}{clearest}, from {min(signal.absent, default=signal.likely_start)}",
            run.created,
            level=signal.level,
            monitor=signal.monitor,
            topic=signal.topic,
            group=signal.group,
            span=signal.span,
            description=signal.message
            + (
                f" {capitalised(groups[0].where.strip())}: {groups[0].message}"
                if clearest and not signal.shift
                else ""
            ),
        )
        change.append(FindingOpened(finding.id, f"Opened the finding {finding.title}", finding))
        known.append(finding)
