from ...checks.shift.catalogue import METHODS
from ...render.blocks import Block, Bullets, Text
from .. import look_report as look
from .period import Period

TITLE = "Methods and limits"


def blocks(period: Period) -> list[Block]:
    limits = [
        "No alarm does not mean no shift: a small one can go unseen, and so can a change that images do not show.",
        "The false-alarm budget holds if patients are identified correctly, and are independent of each other.",
        "Causes are leads, ranked by how well they fit. Estimates from images assume that each group "
        "still looks as it did.",
        "A specificity that is implied by the share flagged is an estimate, and no measurement.",
        "The conclusion on a claim is a test of its own, at 5%, on all of the period's labelled cases.",
        "Partial labels are weighted. That is right if an audit or the answer of the device decided who got one.",
    ]
    tests = dict.fromkeys(
        METHODS[plan.terms.method].summary
        for plan in period.plans
        if any(look.versions for look in period.looks)
    )
    return [*map(Text, tests), Text(look.METHOD), Bullets(limits)]
