"""Give a plan its source, and have each set that it takes read as the plan says."""

from dataclasses import replace

from ..cases.cases import Cases
from ..cases.columns import has_outputs
from ..cases.report_items import DECISION, DEVICE, FOUND, SCORE, ReportItem, missing_items, settled_meanings
from ..errors import InputError
from ..store.set_revisions import change_reading
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.workspace import Workspace
from ..wording import listing
from .plan import Plan
from .source import MOST_DAYS_TO_WAIT, PlanSource, SourceChanged
from .status import PlanStatus


class UnreadReportsError(InputError):
    """Nobody has said which items of the reports are the device's answer."""


def save_source(workspace: Workspace, status: PlanStatus, source: PlanSource) -> PlanStatus:
    if source == status.source:
        return status
    if source.query:
        source.query.check()
        if source.query.sample < 1 and status.plan.terms.model:
            raise InputError(
                f"The plan '{status.plan.name}' runs a model on every image, so it takes no sample. Fetch all."
            )
    if not 0 <= source.days_to_wait <= MOST_DAYS_TO_WAIT:
        raise InputError(
            f"A month can wait for its reports for 0 to {MOST_DAYS_TO_WAIT} days, not {source.days_to_wait}."
        )
    what = "the source" if source.items == status.source.items else "how reports are read"
    workspace.record(SourceChanged(status.plan.id, f"Set {what} for the plan {status.plan.name}", source))
    return replace(status, source=source)


def pulled_months(sets: Sets, plan: Plan) -> dict[str, StoredSet]:
    return {f"{each.query.since:%Y-%m}": each for each in sets.all() if each.query and each.plan == plan.id}


def items_at_hand(sets: Sets, status: PlanStatus) -> list[ReportItem]:
    """Of the reference and of all the plan's sets, with the values of the latest."""
    ids = [status.plan.terms.reference, *(each.set for each in status.deliveries)]
    own = [
        *(status.sets[each] for each in dict.fromkeys(ids) if each in status.sets),
        *pulled_months(sets, status.plan).values(),
    ]
    found: dict[str, ReportItem] = {}
    for stored in {each.id: each for each in own if each.accounting}.values():
        for item in sets.open(stored).report_items:
            authors = sorted({*item.authors, *found.get(item.name, item).authors})
            item = replace(item, authors=authors)
            found[item.name] = replace(
                item, reports=item.reports + (found[item.name].reports if item.name in found else 0)
            )
    return list(found.values())


def save_items(workspace: Workspace, status: PlanStatus, items: dict[str, str]) -> PlanStatus:
    """Empty says that the reports hold no results. Typed items are checked once there are reports."""
    sets = Sets(workspace)
    if items and (known := items_at_hand(sets, status)):
        items = settled_meanings(known, items, status.report_items or {}, status.plan.name)
    status = save_source(workspace, status, replace(status.source, items=items))
    if (reference := status.sets.get(status.plan.terms.reference)) and sets.open(reference).report_items:
        read_as_planned(sets, status, reference)
    answering = {name: meaning for name, meaning in items.items() if meaning != DEVICE}
    for each in pulled_months(sets, status.plan).values():
        # A device may rename its items, and its earlier months must then keep their results.
        fits = not (each.reading.items and each.accounting) or not missing_items(
            sets.open(each).report_items, answering
        )
        if each.reading.items != items and fits:
            change_reading(sets, each, replace(each.reading, items=items))
    return status


def read_as_planned(sets: Sets, status: PlanStatus, stored: StoredSet) -> StoredSet:
    """A set that has no word of its own on its reports takes the plan's."""
    root = sets.root_of(stored)
    if status.report_items and not root.reading.items and sets.source(root).can_have_reports:
        change_reading(sets, root, replace(root.reading, items=status.report_items))
    return sets.find(stored.id)


def check_reports_are_read(status: PlanStatus, reference: Cases | None, cases: Cases) -> None:
    """A batch that was counted without its results would hide a failing device."""
    expects_results = not status.plan.terms.model and (
        reference is None or has_outputs(reference.table) or reference.report_items
    )
    likely = [each for each in cases.report_items if each.likely_meaning in (SCORE, DECISION, FOUND)]
    if expects_results and likely and status.report_items is None and not has_outputs(cases.table):
        raise UnreadReportsError(
            f"The reports of '{cases.name}' seem to hold results, in {listing(repr(each.name) for each in likely)}. "
            "Say once what their items mean,",
            in_code="with --item.",
            on_screen="under Source on the device's page.",
        )
