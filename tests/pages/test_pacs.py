from itertools import chain

from tests.studies import MARK, image, number_item, plain_report


def month(numbers, day, score):
    images = [image(number, StudyDate=day) for number in numbers]
    return chain(
        images, (plain_report(each, number_item("Score", score + n / 200)) for n, each in enumerate(images))
    )


def test_a_reviewer_goes_from_the_pacs_to_an_alarm(pacs, server, visit):
    pacs.store(chain(month(range(30), "20250203", 0.1), month(range(30, 60), "20250303", 0.7)))
    reviewer = visit(server.start().url + "/data")
    reviewer.click("The PACS")
    reviewer.pick_day("First study date", "2025-02-01")
    reviewer.pick_day("Last study date", "2025-02-28")
    reviewer.page.get_by_role("spinbutton", name="this share of studies").fill("0")
    reviewer.type("Name", "Start")
    reviewer.press("Fetch and add")
    reviewer.sees("The choices below are suggestions")
    reviewer.press("Save what they mean")
    reviewer.sees("30 of 30 cases")
    reviewer.open("Plans")
    reviewer.make_plan("Chest")
    reviewer.click("Source")
    reviewer.pick_day("First study date", "2025-03-01")
    reviewer.pick_day("Last study date", "2025-03-31")
    reviewer.press("Save the source")
    reviewer.press("Fetch and count now")
    reviewer.sees("The device flags more cases")
    reviewer.sees("30 new")
    assert MARK not in reviewer.page.content() + server.log()
