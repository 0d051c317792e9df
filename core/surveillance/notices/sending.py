"""Send each notice once to each destination, and try again what failed."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta

from filelock import FileLock

from ...errors import InputError
from ...files import new_id, now
from ...store.trail import Event
from ...store.workspace import Workspace
from ...verdicts import Level
from ...wording import listing
from ..plans import list_plans
from ..status import status_of
from .destinations import addresses, destinations
from .notice import Notice, notices_of, plan_screen
from .outbox import Dispatch, FailedRun, changing_outbox, outbox_in

_LONGEST_PAUSE = timedelta(minutes=15)
_SECONDS_BETWEEN_ROUNDS = 30


class NoticeSent(Event[None]):
    kind = "notice"


def send_trial() -> None:
    trial = Notice("", "a trial", Level.UNKNOWN, "This is a trial. Notices from Shiftwatch reach you here.")
    if failures := [failure for each in destinations() if (failure := each.failure_to_take(trial))]:
        raise InputError(f"{' '.join(failures)} Check the address, the password and the server.")


def send_notices(workspace: Workspace, *, patiently: bool = False) -> None:
    """All that are due. `patiently` leaves a pause after each failure, which grows with their number."""
    if not addresses():
        return
    home = workspace.home
    with FileLock(home / "sending.lock"):  # Or two processes would each send the same one.
        current = list[Notice]()
        with suppress(InputError, OSError):  # The run that fails on the same fault has its own notice.
            current = [
                each for plan in list_plans(workspace) for each in notices_of(status_of(workspace, plan.id))
            ]
        with changing_outbox(home) as outbox:
            for notice in (*current, *(each.notice for each in outbox.failing.values())):
                outbox.dispatches.setdefault(notice.key, Dispatch(notice, now()))
        down: dict[str, str] = {}
        for dispatch in outbox.waiting:
            pause = min(timedelta(seconds=15 * 2 ** min(dispatch.attempts, 10)), _LONGEST_PAUSE)
            if not (patiently and dispatch.tried and now() < dispatch.tried + pause):
                _deliver(workspace, dispatch, down)


def _deliver(workspace: Workspace, dispatch: Dispatch, down: dict[str, str]) -> None:
    """`down` has each failure of this round. Only a notice that is new is still tried there."""
    notice, failures, places = dispatch.notice, [], destinations()
    for place, key in zip(places, workspace.home.pseudonyms([each.name for each in places]), strict=True):
        if key in dispatch.reached:
            continue
        if failure := (down.get(key) if dispatch.attempts else "") or place.failure_to_take(notice):
            failures.append(down.setdefault(key, failure))
        else:
            dispatch.reached.append(key)
            _note(workspace, dispatch)
    dispatch.attempts, dispatch.tried, dispatch.failure = dispatch.attempts + 1, now(), " ".join(failures)
    dispatch.sent = None if failures else now()
    _note(workspace, dispatch)
    if dispatch.sent:
        with suppress(OSError):
            workspace.record(
                NoticeSent(notice.key, f"Sent a notice for the plan {notice.plan}: {notice.event}", None)
            )


def _note(workspace: Workspace, dispatch: Dispatch) -> None:
    with changing_outbox(workspace.home) as outbox:
        outbox.dispatches[dispatch.notice.key] = dispatch


def undelivered_text(waiting: list[Dispatch]) -> str:
    plans = listing(dict.fromkeys(repr(each.notice.plan) for each in waiting))
    return f"Not every notice for {plans} has been delivered. {waiting[-1].failure} It is tried again."


def note_scheduled_run(workspace: Workspace, command: str, plan_name: str, *, failed: bool) -> None:
    """A run that goes on failing has one notice."""
    if not (failed or outbox_in(workspace.home).failing):
        return
    screen = ""
    with suppress(InputError, OSError):
        for plan in (each for each in list_plans(workspace) if plan_name in (each.name, each.id)):
            plan_name, screen = plan.name, plan_screen(plan.id)
    notice = Notice(
        f"failed {new_id()}", plan_name, Level.UNKNOWN, f"A scheduled '{command}' failed.", screen
    )
    with changing_outbox(workspace.home) as outbox:
        if failed:
            outbox.failing.setdefault(f"{command} {plan_name}", FailedRun(notice, now()))
        else:
            outbox.failing.pop(f"{command} {plan_name}", None)


def keep_sending(workspace: Workspace) -> None:
    """In the background, for as long as the dashboard runs."""

    def rounds() -> None:
        while True:
            try:
                send_notices(workspace, patiently=True)
            except Exception:
                logging.getLogger(__name__).exception("Notices could not be sent")
            time.sleep(_SECONDS_BETWEEN_ROUNDS)

    if addresses():
        threading.Thread(target=rounds, name="notices", daemon=True).start()
