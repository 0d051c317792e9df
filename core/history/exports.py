"""A recorded run as a table or a PDF."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from ..cases.cases import Cases
from ..checks.triage.check import TRIAGE
from ..checks.triage.decisions import decisions_on
from ..errors import InputError
from ..files import now
from ..render.csv_export import to_csv
from ..store.accessions import with_accessions
from ..store.anchors import trail_anchor
from ..store.case_names import names_of_cases
from ..store.exports import exported
from ..store.reports import issue, issued_pdf
from ..store.run import Run
from ..store.workspace import Workspace
from .kinds import KINDS, document_of
from .pictures import images_at_hand, pictures_of


def run_table(workspace: Workspace, run: Run) -> pd.DataFrame:
    """The result as a table. Images get their file names back, as far as their set is still there."""
    if (rows := KINDS[run.kind].rows) is None:
        raise InputError(
            f"A run of the kind '{KINDS[run.kind].title}' has no table to export. Write its PDF instead."
        )
    table = pd.DataFrame(rows(KINDS[run.kind].result_of(run)))
    if "picture" in table:
        decisions = decisions_on(workspace, pictures := table.pop("picture"))
        if (files := _files_of(workspace, run, pictures)).notna().all():
            table.insert(0, "file", files)
        else:
            table.insert(0, "picture_hash", pictures)
        table["decision"] = [decisions[each].decision if each in decisions else "" for each in pictures]
        table["decided_by"] = [decisions[each].who if each in decisions else "" for each in pictures]
    return table


def _files_of(workspace: Workspace, run: Run, pictures: pd.Series) -> pd.Series:
    """Where one picture has several files, each row gets the next."""

    def numbered(own: pd.Series) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([own, own.groupby(own).cumcount()])

    for images in images_at_hand(workspace, [run.sets[1].id]):
        files = images.table["file"].set_axis(numbered(images.records["picture"]))
        return files.reindex(numbered(pictures)).set_axis(pictures.index)
    return pd.Series(None, index=pictures.index, dtype="str")


def run_cases(workspace: Workspace, run: Run) -> pd.DataFrame:
    """The cases that the result singles out, under their names as far as their sets are still there."""
    if (cases := KINDS[run.kind].cases) is None:
        raise InputError(f"A run of the kind '{KINDS[run.kind].title}' lists no cases.")
    table = cases.table(KINDS[run.kind].result_of(run))
    names = names_of_cases(workspace, [each.id for each in run.sets], table["picture"])
    return names.join(table.drop(columns="picture"))


def run_csv(workspace: Workspace, run: Run) -> bytes:
    table = partial(_csv, workspace, run, run_table, KINDS[run.kind].rows)
    return exported(workspace, f"the table of the run {run.id}", table)


def cases_csv(workspace: Workspace, run: Run) -> bytes:
    cases = KINDS[run.kind].cases
    table = partial(_csv, workspace, run, run_cases, cases.table if cases else None)
    return exported(workspace, f"the cases that the run {run.id} lists", table)


def _csv(
    workspace: Workspace,
    run: Run,
    named: Callable[[Workspace, Run], pd.DataFrame],
    rows: Callable[[Any], Any] | None,
) -> bytes:
    """`rows` gives the same table from the result, with each case's `picture` if it lists cases."""
    table = named(workspace, run)
    if rows and (pictures := pd.DataFrame(rows(KINDS[run.kind].result_of(run))).get("picture")) is not None:
        table = with_accessions(workspace, table, [each.id for each in run.sets], pictures)
    return to_csv(table)


def set_csv(workspace: Workspace, cases: Cases, *, skipped: bool = False) -> bytes:
    what = f"the {'skipped files' if skipped else 'table'} of the set {cases.recorded_name}"
    return exported(workspace, what, lambda: to_csv(cases.skipped if skipped else cases.table))


def run_pdf(workspace: Workspace, run: Run, *, with_images: bool = False) -> bytes:
    """Issued once, and again only after new decisions. One with images and names never enters the history."""
    pictures = TRIAGE.result_of(run).routes["picture"] if run.kind == TRIAGE.name else []
    decisions = Counter(each.decision for each in decisions_on(workspace, pictures).values())

    def render() -> bytes:
        from ..render.pdf import render_pdf

        return render_pdf(
            document_of(run, decisions),
            now(),
            trail_anchor(workspace),
            pictures_of(workspace, run) if with_images else None,
        )

    if with_images:
        return exported(workspace, f"the PDF of the run {run.id}, with images and file names", render)
    # It says only what the run has recorded, so whoever may read that may have it.
    made = issue(workspace.for_upkeep(), f"run {run.id} {sorted(decisions.items())}", run.title, render)
    return issued_pdf(workspace, made.id)
