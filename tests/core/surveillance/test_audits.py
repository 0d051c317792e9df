import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, subgroup_performance
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.audit.check import AUDIT
from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import Audits
from shiftwatch.core.checks.audit.subjects import SetChoices, subject_of_set
from shiftwatch.core.checks.audit.worklist import worklist
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.subgroups.result import SubgroupOptions
from shiftwatch.core.checks.versions.audit import subject_of_versions
from shiftwatch.core.checks.versions.check import VERSIONS
from shiftwatch.core.checks.versions.result import VersionOptions
from shiftwatch.core.history.exports import run_cases, run_pdf
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.store.labels import import_labels, preview_labels
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.set_revisions import replace_table, withdraw_labels
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.subsets import make_subset
from shiftwatch.core.surveillance.audits import finish_audit, subject_of_finding, subject_of_plan
from shiftwatch.core.surveillance.batches import add_batches, look_again
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.status import status_of
from tests.builders import pdf_text
from tests.core.surveillance.builders import month_of, plan_on_results, stored


def graded(workspace, audit, table, blank=0):
    """Finishes its round with the table's labels, of which the first few could not be graded."""
    grading = Grading(Audits(workspace), audit)
    labels = table.set_index("case").label[pd.read_csv(io.BytesIO(worklist(grading, "first"))).Case]
    grading.take_seat("first", "A grader")
    answers = [-1] * blank + list(map(audit.question.answer_written, labels[blank:]))
    grading.answer("first", dict(enumerate(answers)))
    return finish_audit(workspace, audit)[0]


def sensitivity_of(workspace, set_id, **options):
    cases = Sets(workspace).open(Sets(workspace).find(set_id))
    return subgroup_performance(cases, by=None, **options).query("metric == 'sensitivity'").estimate


def test_a_findings_audit_finds_the_site_and_feeds_the_monitor_and_the_report(opened, sets, tmp_path):
    plan = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8})
    north = month_of(1, 300, sensitivity=0.2, sites=("North",), seed=1)
    month = pd.concat([north, month_of(1, 1200, sites=("South", "East"))])
    add_batches(opened, plan, field := stored(opened, tmp_path, month.drop(columns="label")))
    finding = next(each for each in status_of(opened, plan.id).findings if "North" in each.title)
    audit = Audits(opened).start(subject_of_finding(opened, finding), 160, seed=0)
    result = AUDIT.result_of(run := graded(opened, audit, month))
    assert [(each.group, each.cases) for each in result.groups[:2]] == [
        ("All cases", 1500),
        ("Site North", 300),
    ]
    assert result.groups[1].graded == pytest.approx(120, abs=2)
    assert run.level == "alarm" and "Site North: Sensitivity is" in pdf_text(run_pdf(opened, run))
    missed = run_cases(opened, run).query("device == 'missed'").merge(month, on="case")
    assert len(missed) > 20 and (missed.label == "yes").all() and (missed.score < 0.5).all()

    assert sensitivity_of(opened, field.id).item() == pytest.approx(
        result.groups[0].values["sensitivity"].estimate
    )
    assert "Sensitivity misses its claim at North" in [
        each.title for each in status_of(opened, plan.id).signals
    ]
    report = pdf_text(issued_pdf(opened, issue_report(opened, plan).id))
    assert report.count("The audit shows a missed claim") >= 3

    withdraw_labels(sets, audit.id, "The wrong question")
    look_again(opened)
    assert "Sensitivity misses its claim at North" not in [
        each.title for each in status_of(opened, plan.id).signals
    ]
    assert "Its labels were withdrawn" in pdf_text(issued_pdf(opened, issue_report(opened, plan).id))


def test_a_second_round_settles_a_claim_that_the_first_left_open(opened, tmp_path):
    plan, month = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8}), month_of(1, 1500)
    add_batches(opened, plan, field := stored(opened, tmp_path, month.drop(columns="label")))
    audit = Audits(opened).start(subject_of_plan(opened, status_of(opened, plan.id)), 20, seed=0)
    assert graded(opened, audit, month).headline == "The audit does not settle it"
    run = graded(opened, Audits(opened).add_round(audit, 580), month)
    whole = AUDIT.result_of(run).groups[0]
    assert run.level == "none" and whole.graded == 600
    assert sensitivity_of(opened, field.id).item() == pytest.approx(whole.values["sensitivity"].estimate)
    assert "Sensitivity meets its claim" in [each.title for each in status_of(opened, plan.id).signals]


def test_many_ungraded_cases_rule_out_green_in_the_audit_and_the_plan(opened, tmp_path):
    plan, month = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.6}), month_of(1, 600)
    add_batches(opened, plan, stored(opened, tmp_path, month.drop(columns="label")))
    audit = Audits(opened).start(subject_of_plan(opened, status_of(opened, plan.id)), 400, seed=0)
    assert graded(opened, audit, month, blank=100).headline == "The audit leaves a doubt"
    own = [each for each in status_of(opened, plan.id).signals if each.monitor == "performance"]
    assert {each.level for each in own} == {"unknown"} and "have no grade" in own[0].message


def test_other_labels_stand_for_themselves_and_an_audited_part_not_for_the_whole(opened, sets, tmp_path):
    month = month_of(1, 3000, sensitivity=0.6)
    complaints = (month.label == "yes") & (month.score < 0.5) & (month.index % 2 == 0)
    field = stored(opened, tmp_path, month.assign(label=month.label.where(complaints | (month.score > 0.9))))
    graded(opened, Audits(opened).start(subject_of_set(opened, SetChoices(field.id)), 600, seed=0), month)
    assert sensitivity_of(opened, field.id).item() == pytest.approx(0.6, abs=0.04)

    north = make_subset(
        sets, whole := stored(opened, tmp_path, month.drop(columns="label")), "N", {"site": ["North"]}
    )
    graded(opened, Audits(opened).start(subject_of_set(opened, SetChoices(north.id)), 100, seed=0), month)
    run = run_check(
        opened,
        Request("subgroups", {"reference": whole.id}, SubgroupOptions([], claimed={"sensitivity": 0.3})),
    )
    assert run.level == "unknown" and "leave out 50% of the cases" in run.result


def test_a_register_that_is_added_on_its_own_stands_for_itself(opened, sets, tmp_path):
    month = month_of(1, 3000)
    field = stored(
        opened,
        tmp_path,
        month.assign(label=month.label.where((month.score >= 0.5) | (month.index % 10 == 0))),
    )
    register = source_of_tables(
        opened.home, [month.query("label == 'yes' and score < 0.5")[["case", "label"]]]
    )
    import_labels(sets, preview_labels(sets, [field], register, {}))
    assert sensitivity_of(opened, field.id).item() == pytest.approx(
        (month.score[month.label == "yes"] >= 0.5).mean()
    )


def test_a_few_ungraded_cases_that_could_be_all_the_misses_rule_out_green(opened, tmp_path):
    month = month_of(1, 1500, sensitivity=0.9, flagged=0.02)
    month = month[
        (month.label == "no") | (month.index % 18 == 0) | (month.score < 0.5) & (month.index % 6 == 0)
    ]
    field = stored(opened, tmp_path, month.drop(columns="label"))
    audit = Audits(opened).start(
        subject_of_set(opened, SetChoices(field.id, claimed={"sensitivity": 0.85})), 1000, seed=0
    )
    run = graded(
        opened,
        audit,
        month.assign(label=month.label.mask((month.label == "yes") & (month.score < 0.5), "ungradable")),
    )
    assert run.level == "unknown" and "points lower" in run.result


def test_a_set_stays_as_it_is_while_its_cases_are_graded(opened, sets, tmp_path):
    field = stored(opened, tmp_path, (month := month_of(1)).drop(columns="label"))
    audit = Audits(opened).start(subject_of_set(opened, SetChoices(field.id)), 50, seed=0)
    corrected = source_of_tables(opened.home, [month.drop(columns="label").assign(score=month.score * 0.9)])
    for change in (lambda: sets.delete(field), lambda: replace_table(sets, field, corrected, field.reading)):
        with pytest.raises(InputError, match="being graded"):
            change()
    graded(opened, audit, month)
    replace_table(sets, field, corrected, field.reading)
    assert sets.open(sets.find(field.id)).labelled.sum() == 50
    with pytest.raises(InputError, match="corrected since"):
        Audits(opened).add_round(audit, 10)


def test_a_grade_never_replaces_a_biopsy(opened, sets, tmp_path):
    field = stored(opened, tmp_path, month := month_of(1, 60))
    audit = Audits(opened).start(subject_of_set(opened, SetChoices(field.id)), 60, seed=0)
    assert (
        AUDIT.result_of(graded(opened, audit, month.assign(label="no")))
        .groups[0]
        .values["prevalence"]
        .estimate
        == 0
    )
    assert sets.open(sets.find(field.id)).table.label.tolist() == month.label.tolist()


@pytest.mark.parametrize("listed", [True, False])
def test_an_audit_of_one_condition_says_nothing_of_the_others(opened, tmp_path, listed):
    month = month_of(1, 600, sensitivity=0.6)
    table = month.drop(columns=["label", "score"]).assign(
        score_mass=month.score, score_edema=month.score[::-1].to_numpy()
    )
    table = table.assign(label=np.where(month.index < 12, "Mass|Edema", "")) if listed else table
    field = stored(opened, tmp_path, table)
    subject = subject_of_set(opened, SetChoices(field.id, task=Task(conditions=["mass"])))
    graded(opened, Audits(opened).start(subject, 300, seed=0), month)
    found = subgroup_performance(Sets(opened).open(Sets(opened).find(field.id)), by=None).set_index(
        ["condition", "metric"]
    )
    assert found.estimate["mass", "sensitivity"] == pytest.approx(0.6, abs=0.08)
    assert found.patients.get(("edema", "accuracy"), 0) == (12 if listed else 0)


def test_an_audit_of_the_disagreements_settles_an_update(opened, tmp_path):
    month = month_of(1, 1500)
    worse = month.assign(score=month.score.mask((month.label == "yes") & (month.index % 4 == 0), 0.1))
    ids = {
        role: stored(opened, tmp_path, each.drop(columns="label")).id
        for role, each in (("old", month), ("new", worse))
    }
    options = VersionOptions(groupings=[])
    audit = Audits(opened).start(
        subject_of_versions(opened, Request("versions", ids, options), options), 100, seed=0
    )
    assert Audits(opened).frame(audit).table.focus[audit.rows].sum() == pytest.approx(75, abs=2)
    run = graded(opened, audit, month)
    change = VERSIONS.result_of(run).conditions[""].differences[0]
    assert run.headline == "The new version is inferior in sensitivity" and change.low < -0.225 < change.high
    assert sensitivity_of(opened, ids["old"]).item() > sensitivity_of(opened, ids["new"]).item() + 0.15


def test_a_withdrawn_audit_holds_no_set_though_its_next_round_was_drawn(opened, sets, tmp_path):
    field = stored(opened, tmp_path, (month := month_of(1)).drop(columns="label"))
    audit = Audits(opened).start(subject_of_set(opened, SetChoices(field.id)), 20, seed=0)
    graded(opened, audit, month)
    Audits(opened).add_round(audit, 20)
    withdraw_labels(sets, audit.id, "The wrong question")
    sets.delete(field)
    assert not sets.all()


def test_a_comparison_whose_model_is_gone_gives_no_result_and_holds_no_set(opened, sets, tmp_path):
    field = stored(opened, tmp_path, (month := month_of(1)).drop(columns="label"))
    options = VersionOptions(new_threshold=0.7, groupings=[])
    subject = subject_of_versions(
        opened, Request("versions", {"old": field.id, "new": field.id}, options), options
    )
    audit = Audits(opened).start(replace(subject, request=replace(subject.request, model="gone")), 20, seed=0)
    with pytest.raises(InputError, match="no model 'gone'"):
        graded(opened, audit, month)
    sets.delete(field)
    assert not sets.all()
