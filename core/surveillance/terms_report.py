"""A plan's terms in words."""

from collections.abc import Sequence

from ..cases.privacy import WITHHELD
from ..checks.shift.catalogue import METHODS
from ..checks.subgroups.result import METRIC_TITLES
from ..home import is_pseudonym
from ..render.blocks import Table
from ..render.phrases import moment, share_text
from ..wording import capitalised, count, listing, spoken
from .plan import Plan


def _labels(names: Sequence[str]) -> str:
    return listing(dict.fromkeys(WITHHELD if is_pseudonym(name) else spoken(name) for name in names), most=20)


def terms_table(plan: Plan) -> Table:
    terms, device = plan.terms, plan.terms.device
    claims = listing(
        f"{METRIC_TITLES[metric].lower()} {share_text(value)}"
        + (f" for {spoken(condition)}" if condition else "")
        for (condition, _, metric), value in (
            (name.rpartition(":"), value) for name, value in terms.claimed.items()
        )
    )
    positive = (
        f"Grade {terms.task.positive_from:g} and above"
        if terms.task.positive_from is not None
        else _labels(terms.task.positive)
    )
    test = METHODS[terms.method].title + (f" and {terms.effort}" if terms.method == "auto" else "")
    rows = [
        ["Manufacturer", device.manufacturer],
        ["Device", device.name],
        ["Model version", device.model_version],
        ["Identifier", device.identifier],
        ["Intended purpose", device.purpose],
        ["Plan", f"{plan.name}, version {plan.version}, saved by {plan.author} on {moment(plan.created)}"],
        *([["Reason for this version", plan.reason]] if plan.reason else []),
        *(
            [["Other versions that may run", listing(terms.other_versions, most=20)]]
            if terms.other_versions
            else []
        ),
        ["Reference", plan.reference_name or "None"],
        *(
            [["Baseline", f"The first {count(terms.baseline_batches, 'batch')} from the field"]]
            if terms.baseline_batches
            else []
        ),
        ["Tolerance", f"The odds of a result may move by a factor of {terms.tolerance:g}"],
        ["Watched on its own", f"Each {spoken(terms.site)}"],
        *(
            [["Expected incidents", f"{terms.incident_rate:g} per 1,000 cases"]]
            if terms.incident_rate
            else []
        ),
        ["Test of images", ", with the ".join([test, *terms.steps])],
        [
            "False-alarm budget",
            f"A {share_text(terms.alpha)} chance of any in {count(terms.horizon, 'batch')}",
        ],
        ["A batch is due", f"Every {count(terms.days_between_batches, 'day')}"],
        ["Claimed performance", capitalised(claims or "none")],
        *([["Counts as positive", positive]] if positive else []),
        *([["Counts as negative", _labels(terms.task.negative)]] if terms.task.negative else []),
        *([["Counts as unknown", _labels(terms.task.unknown)]] if terms.task.unknown else []),
        *([["Operating point", f"{terms.task.threshold:g}"]] if terms.task.threshold is not None else []),
        *(
            [f"Operating point for {spoken(name)}", f"{value:g}"]
            for name, value in terms.task.thresholds.items()
        ),
        *([["Conditions", _labels(terms.task.conditions)]] if terms.task.conditions else []),
        *(
            [["Columns that count in the test", _labels(terms.attributes) or "None"]]
            if terms.attributes is not None
            else []
        ),
        ["Subgroups watched", capitalised(listing(map(spoken, terms.subgroups), most=20) or "none")],
    ]
    return Table([], rows)
