"""A team on one server, in a real browser, behind a real TLS proxy and a real OpenID provider."""

import hashlib
import re
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import Audits
from shiftwatch.core.store.actor import Role
from shiftwatch.core.store.roles import give_others, give_role
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import find_finding, list_findings, open_finding
from shiftwatch.core.surveillance.notices.outbox import outbox_in
from shiftwatch.pages.parts.screens import SCREENS
from tests.builders import folder_of, pdf_text, shiftwatch, until
from tests.core.surveillance.builders import month_of, plan_on_results, stored
from tests.mail import Mail
from tests.pages.conftest import Reviewer
from tests.team_server import openid_provider, tls_proxy

CHANGING = re.compile(
    r"\b(Run|Add|Save|Delete|Withdraw|Issue|Draw|Log|Open the|Retire|Fetch|Train|CSV|Download the)\b"
)


@pytest.fixture
def team(server, tmp_path, request):
    """The dashboard's address. The proxy passes its path on, unless the test says otherwise."""
    handle = getattr(request, "param", "handle")
    route = f"{handle} /watch* {{\nreverse_proxy 127.0.0.1:{server.port}\n}}"
    with tls_proxy(tmp_path, route) as address, openid_provider(tmp_path, f"{address}/watch") as settings:
        yield lambda **more: server.start(**settings | more) and f"{address}/watch"


def sign_in(reviewer, name):
    reviewer.page.get_by_label("Who are you?").fill(name)
    reviewer.page.get_by_role("button", name="Go on").click()
    reviewer.sees(f"{name}\u2060@\u2060example.org")
    return reviewer


def another_tab(reviewer, address):
    tab = Reviewer(reviewer.page.context.new_page())
    tab.page.goto(address)
    return tab


def status(reviewer, address):
    return reviewer.page.request.get(address, max_redirects=0).status


def buttons(reviewer):
    reviewer.settle()
    return set(
        reviewer.page.get_by_test_id("stMain")
        .locator("button:enabled")
        .filter(visible=True)
        .all_inner_texts()
    )


def test_signing_out_ends_every_tab_and_asks_the_next_person_who_they_are(team, visit, opened, tmp_path):
    finding = open_finding(opened, plan_on_results(opened, tmp_path), "A concern")
    address = f"{(url := team())}/finding?id={finding.id}"
    first, refused = visit(address), []
    first.page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    sign_in(first, "first")
    first.type("Owner", "Typed by the first")
    assert refused == []
    second, cookies = another_tab(first, url), first.page.context.cookies()
    assert [(each["path"], each["secure"]) for each in cookies if each["name"] == "shiftwatch"] == [
        ("/watch", True)
    ]
    # Without its watcher, the tab stands for one that is frozen or altered. The server alone must stop it.
    first.page.route("**/sign-in-state", lambda route: route.abort())
    second.press("Sign out")
    second.sees("You have signed out.")
    first.page.get_by_role("button", name="Save", exact=True).click(force=True)
    first.page.unroute("**/sign-in-state")
    first.sees("You are no longer signed in.")
    assert find_finding(opened, finding.id).owner == ""

    second.page.get_by_text("Sign in again").click()
    sign_in(second, "next")
    first.sees("next\u2060@")
    first.type("Owner", "Typed by the next")
    first.press("Save and close")
    first.sees("What you wrote is saved. To close the finding, fill in: root cause")
    assert (opened.trail()[-1].who, find_finding(opened, finding.id).owner) == (
        "next@example.org",
        "Typed by the next",
    )
    first.page.context.add_cookies([each for each in cookies if each["name"] == "shiftwatch"])
    assert status(first, address) == 401
    first.sees("You have signed out.")


@pytest.mark.parametrize("team", ["handle_path"], indirect=True)
def test_a_tab_ends_when_its_sign_in_expires_and_then_goes_on_with_its_text(team, visit, opened, tmp_path):
    finding = open_finding(opened, plan_on_results(opened, tmp_path), "A concern")
    url = team(SHIFTWATCH_SIGN_IN_HOURS="0.006")
    reviewer = sign_in(visit(f"{url}/finding?id={finding.id}"), "first")
    reviewer.type("Root cause", "Half a sentence")
    reviewer.sees("Your sign-in has expired.")
    with reviewer.page.context.expect_page():
        reviewer.page.get_by_text("Sign in again, in a new tab").click()
    expect(reviewer.page.get_by_text("Your sign-in has expired.")).to_be_hidden()
    reviewer.page.get_by_role("button", name="Save", exact=True).click()
    reviewer.sees("Saved.")
    assert find_finding(opened, finding.id).root_cause == "Half a sentence"


def test_each_role_reaches_only_what_is_its_own(team, visit, opened, tmp_path):
    plan = plan_on_results(opened, tmp_path)
    add_batches(opened, plan, stored(opened, tmp_path, month_of(1, flagged=0.5, label=""), "January"))
    shiftwatch(
        "add", folder_of(tmp_path / "pictures", 24, score=[0.2, 0.8] * 12, label=["no", "yes", "", ""] * 6)
    )
    own, other = (shiftwatch("audit", "pictures", "--size=10", "--json")["audit"] for _ in range(2))
    for role in (Role.ADMINISTRATOR, Role.GRADER, Role.VIEWER):
        give_role(opened, f"{role}@example.org", role)
    give_others(opened, Role.REVIEWER)
    [finding], [run], url = list_findings(opened), list_runs(opened), team()
    screens = {name: f"{url}/{name}" for name in SCREENS} | {
        "run": f"{url}/run?id={run.id}",
        "finding": f"{url}/finding?id={finding.id}",
        "grading": f"{url}/grading?id={other}",
    }

    reviewer = sign_in(visit(f"{url}/data"), "reviewer")
    image = urljoin(
        url, reviewer.page.get_by_test_id("stMain").locator("img[src*='/media/']").last.get_attribute("src")
    )
    assert status(reviewer, image) == 200
    reviewer.click("Files and notices")
    with reviewer.page.expect_download() as started:
        reviewer.press("Download the table as read")
    addresses = [image, started.value.url]
    assert status(reviewer, addresses[1]) == 200
    assert (opened.trail()[-1].who, opened.trail()[-1].action) == (
        "reviewer@example.org",
        "Exported the table of the set pictures",
    )
    expect(reviewer.page.get_by_role("tab")).to_have_count(2)

    viewer = sign_in(visit(screens["finding"]), "viewer")
    assert [status(viewer, each) for each in addresses] == [403, 403]
    assert "The device flags more cases" in pdf_text(viewer.download("Download PDF"))
    trail = opened.trail()
    for name in (each.title for each in SCREENS.values() if each.listed and each.right in Role.VIEWER.rights):
        viewer.open(name)
        for tab in [None, *viewer.page.get_by_role("tab").all()]:
            tab and tab.click()
            assert not [text for text in buttons(viewer) if CHANGING.search(text)], name
            expect(viewer.page.get_by_text("may not")).to_have_count(0)
    assert opened.trail() == trail
    for tab, names in ((viewer, ["people", "worklists", "grading"]), (reviewer, ["people"])):
        for name in names:
            tab.page.goto(screens[name])
            expect(tab.page.get_by_role("heading", name="Overview")).to_be_visible()

    administrator = sign_in(visit(f"{url}/audit?id={own}"), "administrator")
    administrator.press("Assign")
    administrator.choose("To whom?", "grader@example.org")
    administrator.press("Assign the worklist")
    administrator.sees("Grader: grader")
    grader = sign_in(visit(url), "grader")
    for name in screens.keys() - {"worklists"}:
        grader.page.goto(screens[name])
        grader.sees("not assigned to you" if name == "grading" else "0 of 10 graded")
        assert not re.search("pictures|January|flags more", grader.page.get_by_test_id("stMain").inner_text())
    assert [status(grader, each) for each in addresses] == [403, 403]
    grader.page.goto(url)
    grader.click("Or grade in the PACS")
    assert (
        b"score" not in (worklist := grader.download("Download the worklist")) and worklist.count(b"\n") == 11
    )
    grader.press("Grade on this screen")
    grader.press("Cannot")
    grader.sees("1 of 10 graded by grader")
    assert len(Grading(Audits(opened), Audits(opened).find(own)).sheets()["first"].answers) == 1

    administrator.open("People")
    administrator.choose("Person", "grader@example.org")
    administrator.choose("Their role", "No access")
    administrator.press("Give the role")
    grader.sees("grader@example.org has no access to this server")
    assert status(grader, url + "/") == 403


def test_two_people_write_a_finding_and_sign_off_its_report(team, visit, opened, tmp_path):
    plan = plan_on_results(opened, tmp_path)
    add_batches(opened, plan, stored(opened, tmp_path, month_of(1, flagged=0.5, label="")))
    address = f"{(url := team())}/finding?id={list_findings(opened)[0].id}"
    first, second = (sign_in(visit(address), name) for name in ("first", "second"))
    first.type("Root cause", "A thought that must not be lost")
    first.settle()
    first.page.reload()
    first.sees("text that you typed earlier")
    (minutes := tmp_path / "minutes.html").write_text("<script>alert(1)</script>")
    second.upload(minutes)
    second.press("Attach")
    assert second.download("Download it") == minutes.read_bytes()
    for label in ("Owner", "Root cause", "Effect on benefit", "Action"):
        second.type(label, "Settled")
    second.press("Save and close")
    second.sees("This finding is closed.")
    first.page.get_by_role("button", name="Save", exact=True).click()
    first.sees("closed this finding while you were writing")
    first.sees("A thought that must not be lost")

    for person in (first, second):
        person.page.goto(f"{url}/reports")
        if person is first:
            first.press("Issue the report")
            prepared = first.download("Download report")
            assert "Approve" not in "".join(buttons(first))
    second.press("Approve")
    second.press("Approve the report")
    second.sees("Approved by second")
    text = pdf_text(second.download("Download report"))
    assert (
        hashlib.sha256(prepared).hexdigest() in text.replace(" ", "")
        and "A thought that must not be lost" in text
    )
    assert re.search("Prepared first@example.org .* Approved second@example.org", text)

    second.page.goto(f"{url}/history?view=Audit+trail")
    second.type("The line or the code", re.search(r"Shiftwatch, .*?Page 1 of \d+", text)[0])
    second.press("Verify the trail")
    second.sees("The code matches record")
    second.type("Search the trail", "thought lost")
    second.sees("1 of ")


def test_a_notice_that_fails_shows_on_the_overview_until_it_arrives(
    server, visit, opened, tmp_path, monkeypatch
):
    add_batches(
        opened,
        plan_on_results(opened, tmp_path),
        stored(opened, tmp_path, month_of(1, flagged=0.5, label="")),
    )
    with Mail() as mail:
        monkeypatch.setenv("SHIFTWATCH_NOTICES", mail.address)
        server.start()
        until(lambda: any(each.failure for each in outbox_in(opened.home).waiting))
        (reviewer := visit(server.url)).sees("could not be reached")
        mail.start()
        shiftwatch("notices")
        reviewer.page.reload()
        reviewer.sees("flags more")
        expect(reviewer.page.get_by_text("could not be reached")).to_have_count(0)
        assert len(mail.messages) == 1
