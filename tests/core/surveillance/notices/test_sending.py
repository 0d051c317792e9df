"""Against a real SMTP server, and a webhook, on loopback."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from shiftwatch.core.files import now
from shiftwatch.core.surveillance import status
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import edit_finding, list_findings, open_finding
from shiftwatch.core.surveillance.notices.outbox import outbox_in
from shiftwatch.core.surveillance.notices.sending import send_notices
from tests.builders import everything_in, shiftwatch
from tests.core.surveillance.builders import month_of, plan_on_results, stored
from tests.mail import Mail


@pytest.fixture
def mail(monkeypatch):
    with Mail() as server:
        monkeypatch.setenv("SHIFTWATCH_NOTICES", server.address)
        monkeypatch.setenv("SHIFTWATCH_URL", "https://watch.example.org/ai")
        yield server


def test_an_alarm_is_sent_once_also_after_the_server_was_down(mail, opened, tmp_path):
    plan_on_results(opened, tmp_path)
    month_of(1, flagged=0.5, label="").to_csv(tmp_path / "january.csv", index=False)
    words = ["monitor", "Plan", tmp_path / "january.csv", "--fail-on-shift"]
    assert "could not be reached" in shiftwatch(*words, status=3).stderr
    shiftwatch("notices", status=75)
    [finding] = list_findings(opened)
    edit_finding(
        opened, finding, dict.fromkeys(("owner", "root_cause", "benefit_risk", "action"), "Seen"), close=True
    )
    mail.start()
    shiftwatch(*words)
    assert [each["level"] for each in shiftwatch("notices", "--json")] == ["alarm"]
    [message] = mail.messages
    body = message.get_body(("plain", "html")).get_content()
    assert (
        message["Subject"] == "Shiftwatch, Plan: Alarm"
        and f"https://watch.example.org/ai/finding?id={finding.id}" in body
    )
    assert not [word for word in ("secret", "North", "flag", "%") if word in body]
    assert [entry.kind for entry in opened.trail()].count("notice") == 1


def test_an_address_that_has_it_is_spared_while_another_fails(mail, opened, tmp_path, monkeypatch):
    answers, posted = [500, 200], []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(answers.pop(0))
            self.end_headers()

    add_batches(
        opened,
        plan_on_results(opened, tmp_path),
        stored(opened, tmp_path, month_of(1, flagged=0.5, label="")),
    )
    mail.start()
    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv(
            "SHIFTWATCH_NOTICES", f"{mail.address} json://127.0.0.1:{hook.server_port}/zqsecret"
        )
        for patiently, waiting in ((False, 1), (True, 1), (False, 0), (False, 0)):
            send_notices(opened, patiently=patiently)
            assert len(outbox_in(opened.home).waiting) == waiting
        hook.shutdown()
    assert (len(mail.messages), [each["title"] for each in posted]) == (1, ["Shiftwatch, Plan: Alarm"] * 2)
    assert b"zqsecret" not in everything_in(opened.home.path)


def test_what_is_overdue_is_sent_once(mail, opened, tmp_path, monkeypatch):
    plan, later = plan_on_results(opened, tmp_path), now() + timedelta(40)
    edit_finding(opened, open_finding(opened, plan, "A concern"), {"due": now().date()})
    mail.start()
    send_notices(opened)
    assert mail.messages == []
    for days in range(2):
        monkeypatch.setattr(status, "now", lambda days=days: later + timedelta(days))
        send_notices(opened)
    assert [each.notice.event for each in outbox_in(opened.home).dispatches.values()] == [
        "A finding is overdue.",
        "A batch is overdue.",
    ]
    assert len(mail.messages) == 2


def test_a_run_that_goes_on_failing_is_sent_once_even_from_a_damaged_history(mail, opened, tmp_path):
    plan_on_results(opened, tmp_path)
    mail.start()
    for _ in range(2):
        shiftwatch("monitor", "Plan", tmp_path / "inbox", status=2)
    (tmp_path / "inbox").mkdir()
    shiftwatch("monitor", "Plan", tmp_path / "inbox")
    assert len(mail.messages) == 1 and not outbox_in(opened.home).failing
    (opened.home / "history.duckdb").write_bytes(b"damaged" * 1000)
    shiftwatch("monitor", "Plan", tmp_path / "inbox", status=2)
    assert len(mail.messages) == 2 and "A scheduled 'monitor' failed" in str(
        mail.messages[1].get_body(("plain",)).get_content()
    )


def test_nothing_is_sent_unless_it_is_set_up(opened, tmp_path, monkeypatch):
    add_batches(
        opened,
        plan_on_results(opened, tmp_path),
        stored(opened, tmp_path, month_of(1, flagged=0.5, label="")),
    )
    send_notices(opened)
    assert not outbox_in(opened.home).dispatches
    monkeypatch.setenv("SHIFTWATCH_NOTICES", "team:zqsecret@example.org")
    said = shiftwatch("notices", "--trial", status=2).stderr
    assert "none that apprise knows" in said and "zqsecret" not in said


def test_a_recipient_who_does_not_exist_costs_the_others_nothing(mail, opened, tmp_path, monkeypatch):
    monkeypatch.setenv("SHIFTWATCH_NOTICES", mail.address.replace("to=", "to=nobody@example.org,"))
    plan = plan_on_results(opened, tmp_path)
    mail.start()
    for title in ("One concern", "Another"):
        edit_finding(opened, open_finding(opened, plan, title), {"due": now().date() - timedelta(2)})
        assert "E-Mail to nobody@example.org" in " ".join(shiftwatch("notices", status=75).stderr.split())
    assert [each["To"] for each in mail.messages] == ["team@example.org"] * 2
    assert len({each.get_body(("plain",)).get_content() for each in mail.messages}) == 2
