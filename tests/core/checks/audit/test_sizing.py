from shiftwatch.core import open_results
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.audit.frame import frame_of
from shiftwatch.core.checks.audit.sizing import propose
from tests.core.surveillance.builders import month_of


def test_a_harder_question_takes_more_cases():
    frame, claimed = (
        frame_of([open_results(month_of(1, 900))], open_results(month_of(0)), Task()),
        {"sensitivity": 0.8},
    )
    gross, slight = (propose(frame, claimed, "harm", points) for points in (40, 10))
    assert gross.size < slight.size and f"About {gross.size} cases should show" in gross.reason
    reaches = [each.reach["sensitivity"] for each in gross.outlooks]
    assert reaches == sorted(reaches, reverse=True)
    assert "Even 900 cases are unlikely" in propose(frame, claimed, "precision", 1).reason
