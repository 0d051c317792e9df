"""Whatever is done to a plan, in whatever order, its totals add up and nothing untested is green."""

import tempfile
from pathlib import Path

import pandas as pd
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from shiftwatch.core import InputError
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.store.labels import import_labels, preview_labels
from shiftwatch.core.store.runs import counted_pictures
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.workspace import Workspace
from shiftwatch.core.surveillance.batches import add_batches, look_again, withdraw
from shiftwatch.core.surveillance.ledger import totals_of
from shiftwatch.core.surveillance.periodic.conclusions import conclusions_of
from shiftwatch.core.surveillance.periodic.issuing import period_of
from shiftwatch.core.surveillance.plan_sets import sets_of_plan
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.verdicts import Level
from tests.core.surveillance.builders import month_of, plan_on_results, stored

CASES = pd.concat([month_of(month, 150) for month in range(1, 5)] + [month_of(0, 900)[:4]], ignore_index=True)
IN_THE_REFERENCE = set(CASES.case[-4:])


class PlanLife(RuleBasedStateMachine):
    """Its own books are by case ID, and know nothing of deliveries."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.workspace = Workspace.open(self.folder / "workspace")
        self.sets = Sets(self.workspace)
        self.plan = plan_on_results(self.workspace, self.folder, claimed={"sensitivity": 0.6})
        self.given, self.names, self.taken_back, self.labelled = [], {}, set(), False

    @property
    def status(self):
        return status_of(self.workspace, self.plan.id)

    @rule(
        start=st.integers(0, len(CASES) - 1),
        size=st.sampled_from([2, 4, 40, 200]),
        by_month=st.booleans(),
        undated=st.booleans(),
    )
    def add(self, start, size, by_month, undated):
        table = CASES[start : start + size].drop(columns="label")
        if undated:  # One more case, of which nothing else is known.
            table = pd.concat(
                [table, table[:1].assign(case=f"undated{len(self.given)}", patient="x", date=pd.NaT)]
            )
        cases = self.sets.open(given := stored(self.workspace, self.folder, table))
        try:
            add_batches(self.workspace, self.plan, given, by_month=by_month)
        except InputError:
            assert self.taken_back & set(cases.records["picture"])
            return
        self.given.append((given, by_month))
        self.names |= dict(zip(cases.records["picture"], cases.table["case"], strict=True))

    @precondition(lambda self: self.given)
    @rule(which=st.integers(0, 99))
    def repeat(self, which):
        before, (again, by_month) = totals_of(self.status.accounts), self.given[which % len(self.given)]
        add_batches(self.workspace, self.plan, again, by_month=by_month)
        assert totals_of(self.status.accounts)["received"] == before["received"]

    @precondition(lambda self: self.given and self.status.batches)
    @rule(which=st.integers(0, 99))
    def take_back(self, which):
        run, _ = self.status.batches[which % len(self.status.batches)]
        withdraw(self.workspace, run.id, "Wrong")
        self.taken_back |= set(counted_pictures(self.workspace, self.plan.id)[run.id])
        look_again(self.workspace)

    @precondition(lambda self: self.given and self.status.batches)
    @rule(look=st.booleans())
    def label(self, look):
        table = source_of_tables(self.workspace.home, [CASES[["case", "label"]]])
        import_labels(self.sets, preview_labels(self.sets, sets_of_plan(self.status), table, {}))
        self.labelled = True
        assert self.status.state[0] is not Level.NONE
        if look:
            look_again(self.workspace)

    @rule()
    def new_version(self):
        self.plan = save_plan(self.workspace, "Plan", self.plan.terms, reason="Again", after=self.plan)
        assert self.status.state[0] is not Level.NONE

    @invariant()
    def the_totals_add_up(self):
        status, by_run = self.status, counted_pictures(self.workspace, self.plan.id)
        counted = [picture for run, _ in status.batches for picture in by_run[run.id]]
        excluded = {picture for picture, name in self.names.items() if name in IN_THE_REFERENCE}
        assert len(counted) == len(set(counted)) and not set(counted) & (self.taken_back | excluded)
        expected = {
            "received": len(self.names),
            "counted": len(counted),
            "excluded": len(excluded),
            "withdrawn": len(self.taken_back),
        }
        waiting = len(self.names) - len(counted) - len(excluded) - len(self.taken_back)
        assert {name: totals_of(status.accounts)[name] for name in (*expected, "waiting")} == expected | {
            "waiting": waiting
        }
        assert all(each.waiting >= 0 for each in status.accounts)
        if status.state[0] is Level.NONE:
            assert self.labelled and status.current_batches
            assert {each.monitor for each in status.signals} == {"results", "performance", "images", "volume"}

    def teardown(self):
        if (status := self.status).batches:
            period = period_of(self.workspace, status, None, None)
            assert sum(each.cases for each in period.versions) == totals_of(status.accounts)["counted"]
            claims = [each.level for each in conclusions_of(period) if each.subject.startswith("Sensitivity")]
            assert len(claims) == len(period.versions) and (self.labelled or set(claims) == {Level.UNKNOWN})
        self.scratch.cleanup()


TestPlanLife = PlanLife.TestCase
TestPlanLife.settings = settings(
    max_examples=8,
    stateful_step_count=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
