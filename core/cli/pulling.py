from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import options

if TYPE_CHECKING:
    from ..intake.pacs.query import Query
    from ..store.workspace import Workspace


def _which(**settings: Any) -> Any:
    return typer.Option(rich_help_panel="Which studies. They are remembered", **settings)


@dataclass(frozen=True)
class Studies:
    since: Annotated[datetime | None, _which(formats=["%Y-%m-%d"], help="The first study date.")] = None
    until: Annotated[
        datetime | None, _which(formats=["%Y-%m-%d"], help="The last. By default there is none.")
    ] = None
    modality: Annotated[list[str] | None, _which(help="Such as DX. By default all.")] = None
    description: Annotated[
        str | None, _which(help="Words in the study's description, such as 'chest*pa'.")
    ] = None
    sample: Annotated[
        float | None,
        _which(help="The share of studies whose images are fetched, such as 0.1. All results are."),
    ] = None
    seed: Annotated[int | None, _which(min=0, help="The same seed gives the same sample.")] = None

    def query(self, earlier: "Query | None") -> "Query | None":
        """What is not given stays as it was."""
        from ..intake.pacs.query import Query, modalities_in

        given: dict[str, Any] = {
            "since": self.since and self.since.date(),
            "until": self.until and self.until.date(),
            "modalities": modalities_in(self.modality) if self.modality else None,
            "description": self.description,
            "sample": self.sample,
            "seed": self.seed,
        }
        given = {name: value for name, value in given.items() if value is not None}
        if not (earlier or self.since):
            raise InputError("The first pull needs the first study date, such as --since 2025-01-01.")
        return replace(earlier, **given) if earlier else Query(**given)


_STUDIES = Studies()


def pull(
    plan: Annotated[str, typer.Argument(help="The plan whose months to fetch and count.")] = "",
    into: Annotated[str, typer.Option(metavar="SET", help="Or fetch into the set of this name.")] = "",
    wait: Annotated[
        int | None, typer.Option(help="Days after a month's end before a plan counts it. At first 3.")
    ] = None,
    all_months: Annotated[
        bool,
        typer.Option("--all-months", help="Also ask again for a plan's months that have long been quiet."),
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Count the cases of a withdrawn batch anew.")
    ] = False,
    studies: Studies = _STUDIES,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Fetch new studies from the PACS that SHIFTWATCH_PACS_URL names. Safe to run again, as from cron."""
    from ..intake.pacs.server import named_server
    from ..surveillance.plans import find_plan
    from ..surveillance.pulling import pull_for_plan
    from ..surveillance.sources import save_items, save_source
    from ..surveillance.status import status_of
    from .common import reading_from, scheduled, working
    from .looks import show_looks

    if bool(plan) == bool(into):
        raise InputError("Name a plan, or a set with --into, but not both.")
    if into and (fail_on_shift or all_months or again or wait is not None):
        raise InputError(
            "--fail-on-shift, --wait, --again and --all-months are for a plan. A set is fetched, and not judged."
        )
    if into:
        with working("Fetching from the command line") as workspace:
            return _pull_set(workspace, into, studies, reading, json)
    with scheduled("pull", plan) as failures, working("Fetching from the command line") as workspace:
        named_server()
        status, chosen = status_of(workspace, find_plan(workspace, plan).id), reading_from(reading)
        source = replace(
            status.source,
            query=studies.query(status.source.query),
            days_to_wait=status.source.days_to_wait if wait is None else wait,
        )
        status = save_source(workspace, status, source)
        if reading.item == ["none"]:
            save_items(workspace, status, {})
        arrivals = pull_for_plan(workspace, status.plan, chosen, all_months=all_months, again=again)
        failures += [*arrivals.failures, *arrivals.passing_failures]
    return show_looks(arrivals, json, fail_on_shift)


def _pull_set(
    workspace: "Workspace", name: str, studies: Studies, reading: options.Reading, json: bool
) -> None:
    from ..render.terminal import print_json, say
    from ..store.sets import Sets
    from ..surveillance.pulling import pull_set, said
    from .common import reading_from

    sets = Sets(workspace)
    earlier = sets.find(name).query if sets.look_up(name) else None
    pulled = pull_set(workspace, name, studies.query(earlier), reading_from(reading))
    stored, tally = pulled.stored, pulled.tally
    cases = sets.open(stored) if stored.accounting else None
    if json:
        print_json(
            {
                "id": stored.id,
                "name": stored.name,
                **vars(tally),
                "accounting": stored.accounting,
                "question": stored.question,
            }
        )
    else:
        held = [f"'{stored.name}' holds {cases.describe()}.", *cases.notices] if cases is not None else []
        say("\n".join(filter(None, [said(tally), *held, stored.question])))
    pulled.whole()
