"""Draw an audit, and take its grades. Each command imports its work when run, so that --help is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..cases.judging.task import task_of
from ..errors import InputError
from . import options
from .exit_status import exit_if

if TYPE_CHECKING:
    from ..checks.audit.stored import Subject
    from ..store.workspace import Workspace

Worklist = Annotated[Path | None, typer.Option(help="Write the cases to grade here, as CSV.", dir_okay=False)]
Question = Annotated[str, typer.Option(help="What graders are asked, in your own words.")]
Graders = Annotated[int, typer.Option(min=1, max=2, help="With 2, a third person breaks ties.")]
AuditSeed = Annotated[
    int | None, typer.Option("--seed", min=0, help="By default a new one, which is recorded.")
]


def audit(
    subject: Annotated[
        str | None,
        typer.Argument(help="A finding's ID, a plan's name, or a set. Without one, list the audits."),
    ] = None,
    reference: Annotated[
        str | None, typer.Argument(help="For a set: what the device was validated on.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Draw this many cases. Without it, only propose a size.")
    ] = None,
    goal: Annotated[str, typer.Option(help="Of the proposal: harm, claims or precision.")] = "",
    points: Annotated[
        float | None, typer.Option(min=1, max=50, help="The fall to show, or the precision.")
    ] = None,
    batches: Annotated[
        int | None, typer.Option(min=1, help="A plan's latest 3 by default, or a finding's first.")
    ] = None,
    focus: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=GROUP", help="Such as site=North.")
    ] = None,
    changed_images: Annotated[
        bool,
        typer.Option("--changed-images", help="Concentrate on the images that are unlike the reference."),
    ] = False,
    question: Question = "",
    graders: Graders = 1,
    seed: AuditSeed = None,
    worklist: Worklist = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    threshold: options.Threshold = None,
    claim: options.Claims = None,
    condition: Annotated[
        str, typer.Option(help="Of a device that looks for several, the one to audit.")
    ] = "",
    table: options.TableFile = None,
    model: options.Model = None,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Choose the few cases whose labels settle whether the device works."""
    from ..checks.audit.sizing import propose
    from ..checks.audit.subjects import SetChoices, subject_of_set
    from ..render.blocks import Section
    from ..render.terminal import print_json, print_sections, say
    from ..wording import class_key
    from .common import conditions, model_id, numbers, resolve, thresholds, working

    if subject is None:
        return _list(json)
    if worklist and size is None:
        raise InputError("A worklist needs a draw. Add --size, or leave out --worklist to see a proposal.")
    task = task_of(
        positive or [], positive_from, thresholds(threshold), negative or [], unknown or [], condition or []
    )
    with working("An audit from the command line", options.OUTPUT, worklist) as workspace:
        if found := _under_a_plan(workspace, subject, batches, class_key(condition)):
            own = (
                reference,
                positive,
                positive_from,
                negative,
                unknown,
                threshold,
                claim,
                model,
                focus,
                changed_images,
            )
            if any(own):
                raise InputError(
                    "Under a plan, its terms give the reference, the model, the operating point and the claims, and a "
                    "finding gives the focus. Leave those options out, or audit a set."
                )
        else:
            chosen = SetChoices(
                resolve(workspace, subject, reading, table).id,
                resolve(workspace, reference, reading).id if reference else "",
                model_id(workspace, model),
                task,
                numbers(claim, "--claim"),
                conditions(focus, "--focus"),
                changed_images,
            )
            found = subject_of_set(workspace, chosen)
        proposal = propose(found.frame, found.claims, goal, points) if size is None else None
    if proposal is None:
        return draw(workspace, found.asking(question), size or 0, seed, graders, worklist, json)
    if json:
        return print_json(proposal)
    say(found.describe())
    print_sections([Section("", proposal.blocks())])
    return say(f"Nothing was drawn. To draw, add --size {proposal.size}.")


def _under_a_plan(workspace: "Workspace", name: str, batches: int | None, condition: str) -> "Subject | None":
    from ..checks.audit.stored import Audits
    from ..store.sets import Sets
    from ..surveillance.audits import USUAL_BATCHES, subject_of_finding, subject_of_plan
    from ..surveillance.findings import list_findings
    from ..surveillance.plans import list_plans
    from ..surveillance.status import status_of

    if any(each.id == name for each in Audits(workspace).all()):
        raise InputError(f"{name} is an audit that has been drawn. Go on with 'shiftwatch grade {name}'.")
    if finding := next((each for each in list_findings(workspace) if each.id == name), None):
        return subject_of_finding(workspace, finding, batches, condition)
    if plan := next((each for each in list_plans(workspace) if name in (each.name, each.id)), None):
        if Sets(workspace).look_up(name):
            raise InputError(f"'{name}' names both a plan and a set. Give the ID of either.")
        return subject_of_plan(workspace, status_of(workspace, plan.id), batches or USUAL_BATCHES, condition)
    return None


def draw(
    workspace: "Workspace",
    subject: "Subject",
    size: int,
    seed: int | None,
    graders: int,
    path: Path | None,
    json: bool,
) -> None:
    from ..checks.audit.grading import Grading
    from ..checks.audit.stored import FIRST, Audits
    from ..checks.audit.worklist import worklist
    from ..render.terminal import print_json, say

    audits = Audits(workspace)
    drawn = audits.start(subject, size, seed=seed, graders=graders)
    if path:
        path.write_bytes(worklist(Grading(audits, drawn), FIRST))
    if json:
        return print_json(
            {"audit": drawn.id, "name": drawn.name, "size": size, "cases": drawn.cases, "seed": drawn.seed}
        )
    return say(
        f"{subject.describe()}\nDrew {size:,} as audit {drawn.id}, with the seed {drawn.seed}. Grade them in the "
        f"dashboard, or with 'shiftwatch grade {drawn.id}'." + (f" The worklist is {path}." if path else "")
    )


def _list(json: bool) -> None:
    from ..checks.audit.stored import Audits
    from ..render.phrases import moment
    from ..render.terminal import print_rows
    from ..store.sets import Sets
    from ..store.stored_set import withdrawn_imports
    from ..store.workspace import Workspace

    withdrawn = withdrawn_imports(Sets(Workspace.open()).all())
    rows = [
        {
            "id": each.id,
            "name": each.name,
            "drawn": moment(each.created),
            "cases": len(each.rows),
            "state": "withdrawn"
            if each.id in withdrawn
            else "finished"
            if each.rounds[-1].run
            else "being graded",
            "run": each.latest_run,
        }
        for each in reversed(Audits(Workspace.open()).all())
    ]
    print_rows(rows, json)


def grade(
    audit: Annotated[str, typer.Argument(help="An audit's ID, from 'shiftwatch audit'.")],
    grades: Annotated[Path | None, typer.Argument(help="A worklist with its grades filled in.")] = None,
    grader: Annotated[
        Literal["first", "second", "tie-break"], typer.Option(help="Whose cases these are.")
    ] = "first",
    name: Annotated[str, typer.Option(help="The grader's name. By default yours.")] = "",
    worklist: Worklist = None,
    finish: Annotated[bool, typer.Option("--finish", help="Seal the grades, and record the result.")] = False,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Finish although some cases have no grade.")
    ] = False,
    more: Annotated[int | None, typer.Option(help="Draw a further round of this many cases.")] = None,
    discard: Annotated[bool, typer.Option("--discard", help="Delete an audit that has no result.")] = False,
    cases: options.CasesFile = None,
    fail_on_shift: options.FailOnShift = False,
    output: options.Output = options.OUTPUT,
) -> None:
    """Write an audit's worklist, take it back with its grades, and finish the round."""
    from ..checks.audit import worklist as worklists
    from ..checks.audit.grading import Grading
    from ..checks.audit.stored import Audits, Sheet
    from ..intake.opening import source_of_tables
    from ..render.terminal import print_json, say
    from ..store.runs import load_run
    from ..store.sets import Sets
    from ..store.stored_set import withdrawn_imports
    from ..surveillance.audits import finish_audit
    from .common import show_run, working
    from .looks import show_looks

    said, arrivals = [], None
    with working("Grading from the command line", output, worklist, cases) as workspace:
        audits = Audits(workspace)
        stored = audits.find(audit)
        if stored.id in withdrawn_imports(Sets(workspace).all()):
            raise InputError(
                f"The labels of '{stored.name}' were withdrawn, so its result no longer counts. Draw a new audit."
            )
        if discard:
            audits.discard(stored)
            return say(f"The audit of {stored.name} is discarded.")
        stored = stored if more is None else audits.add_round(stored, more)
        if (grades or worklist) and not stored.is_open:
            raise InputError(f"The round of '{stored.name}' is finished. For further cases, use --more.")
        grading = Grading(audits, stored)
        if grades:
            who = name or grading.sheets().get(grader, Sheet()).grader or workspace.actor.name
            said.append(
                str(worklists.take_back(grading, grader, who, source_of_tables(workspace.home, [grades])))
            )
        if worklist:
            worklist.write_bytes(worklists.worklist(grading, grader))
            said.append(f"The worklist is {worklist}.")
        if finish:
            _, arrivals = finish_audit(workspace, stored, anyway=anyway)
    if run_id := audits.find(stored.id).rounds[-1].run:
        show_run(workspace, run := load_run(workspace, run_id), output, cases)
        if arrivals and arrivals.runs and not output.json:
            show_looks(arrivals, False, False)
        return exit_if(fail_on_shift, [run.level])
    said.append(grading.still_open() or "All cases are graded. Add --finish for the result.")
    return print_json({"audit": stored.id, "messages": said}) if output.json else say("\n".join(said))
