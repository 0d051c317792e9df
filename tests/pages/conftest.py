import os
import shutil
import subprocess
import time
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests import forked
from tests.builders import free_port
from tests.conftest import require

PATIENCE = 180_000
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
AT_REST = "() => ![...document.querySelectorAll('details')].some(each => each.getAnimations().length)"
KEEP_SOCKET = """() => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (frame) { window.socket = this; send.call(this, frame); };
}"""
expect.set_options(timeout=PATIENCE)


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, *arguments, command=None, **settings):
        """As a fork, unless the command is named."""
        words, log = ["--port", str(self.port), *arguments], self.folder / "server.log"
        place = {"cwd": self.folder, "env": os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | settings}
        with log.open("a") as stream:
            self.process = (
                subprocess.Popen([command, *words], stdout=stream, stderr=stream, **place)
                if command
                else forked.Command(words, stdout=log, stderr=log, **place)
            )
        while self.process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5):
                return self
            time.sleep(0.1)
        pytest.fail(self.log())

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        return (self.folder / "server.log").read_text()


@pytest.fixture
def server(tmp_path):
    yield (running := Server(tmp_path))
    running.kill()
    assert "Traceback" not in running.log()


def launch(playwright):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(program, "Chromium is not on the PATH.")
    return playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


class Redraws:
    """Follows what a tab asks of the server. The screen itself shows a redraw only once it has begun."""

    def __init__(self, socket):
        self.asked, self.begun, self.done, self.last = 0, 0, 0, None
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.asked, self.last = self.asked + 1, message

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self.begun = self.asked
        elif (
            message.HasField("script_finished")
            and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
        ):
            self.done = self.begun

    def are_done(self, at_least):
        return self.done >= max(self.asked, at_least)


class Reviewer:
    """A browser tab, and the few things that a person does in it."""

    def __init__(self, page):
        self.page, self.redraws = page, None
        page.set_default_timeout(PATIENCE)
        page.on("websocket", lambda socket: setattr(self, "redraws", Redraws(socket)))

    def _wait_for_redraws(self, at_least=1):
        """Of the newest connection. One that a new page has replaced never answers."""
        deadline = time.monotonic() + PATIENCE / 1000
        while self.redraws and not self.redraws.are_done(at_least):
            assert time.monotonic() < deadline, "The server did not answer."
            self.page.wait_for_timeout(20)

    def settle(self):
        """Until the server has answered all that was done so far, and the screen shows it."""
        self.page.wait_for_selector("[data-test-script-state]")
        self.page.evaluate(NEXT_FRAME)  # By then, a click's request has left.
        self._wait_for_redraws()
        self.page.wait_for_selector("[data-test-script-state=notRunning]")
        self.page.evaluate(NEXT_FRAME)

    def open(self, screen):
        self.settle()  # Leaving at once would cut off the last click's work.
        self.page.get_by_test_id("stSidebarNav").get_by_text(screen, exact=True).click()
        expect(self.page.get_by_role("heading", name=screen, exact=True)).to_be_visible()
        self.settle()

    def _click_at_rest(self, target):
        """What a job brings appears in the middle of a redraw, and may move away between press and release."""
        target.wait_for()
        self.settle()
        target.click()

    def press(self, name):
        self._click_at_rest(self.page.get_by_role("button", name=name).filter(visible=True).last)

    def click(self, text):
        self._click_at_rest(self.page.get_by_text(text, exact=True).filter(visible=True).first)

    def type(self, label, text):
        self.settle()
        field = self.page.get_by_role("textbox", name=label).filter(visible=True).first
        field.fill(str(text))
        field.blur()

    def choose(self, label, option):
        self.settle()
        field = self.page.get_by_role("combobox", name=label).filter(visible=True).first
        # A list closes when the page scrolls, as it may while an expander is still opening.
        self.page.wait_for_function(AT_REST)
        field.scroll_into_view_if_needed()
        self.page.evaluate(NEXT_FRAME)
        field.click()
        field.fill(option[:12])  # A long list draws only the options in view.
        self.page.get_by_role("option", name=option).first.click()

    def pick_day(self, label, day):
        self.settle()
        field = self.page.get_by_test_id("stDateInput").filter(has_text=label)
        field.get_by_role("spinbutton").first.click()
        self.page.keyboard.type(day.replace("-", ""))
        self.page.keyboard.press("Escape")

    def upload(self, files, number=0):
        self.settle()
        asked = self.redraws.asked
        self.page.locator("input[type=file]").nth(number).set_input_files(files)
        self._wait_for_redraws(asked + 1)  # The tab asks once every file has arrived.

    def sees(self, text):
        """Fails at once if the screen shows an error instead."""
        failure = self.page.get_by_text("error of its own").or_(self.page.get_by_text("did not finish"))
        wanted = self.page.get_by_text(text).filter(visible=True)
        expect(wanted.or_(failure).first).to_be_visible()
        assert wanted.count(), failure.first.locator("..").inner_text()

    def add_folder(self, path):
        self.click("Folder on the server")
        self.type("Path of a folder", path)
        self.press("Add set")

    def make_plan(self, name):
        for label in (
            "Name of the plan",
            "Intended purpose",
            "Manufacturer",
            "Device name",
            "Model version",
            "Identifier",
        ):
            self.type(label, name)
        self.press("Save the plan")
        self.sees("Waiting for the first batch")
        self.shows("Plan", name)

    def shows(self, label, choice):
        expect(self.page.get_by_role("combobox", name=label, exact=True)).to_have_value(choice)

    def reload(self):
        with self.page.expect_websocket():  # Until then, `settle` would wait on the one that is closed.
            self.page.reload()

    def lags(self, click):
        """Clicks, and returns a function that asks for a redraw as a slow tab does: with the fields of that screen."""
        self.page.evaluate(KEEP_SOCKET)
        self.settle()
        click()
        self.settle()
        request = self.redraws.last
        request.rerun_script.ClearField("fragment_id")
        for field in request.rerun_script.widget_states.widgets:
            if field.trigger_value:
                field.trigger_value = False

        def redraw():
            asked = self.redraws.asked
            self.page.evaluate("bytes => socket.send(new Uint8Array(bytes))", [*request.SerializeToString()])
            self._wait_for_redraws(asked + 1)
            self.settle()

        return redraw

    def download(self, name):
        self.sees(name)
        # A job's result may be drawn under its progress bar, and moves up when that goes.
        cancel = self.page.get_by_role("main").get_by_role("button", name="Cancel", exact=True)
        expect(cancel).to_have_count(0)
        with self.page.expect_download() as started:
            self.press(name)
        return started.value.path().read_bytes()


@pytest.fixture
def visit(browser):
    """Opens tabs, and afterwards checks that none of them asked anything of another machine."""
    contexts, outside = [], []

    def watch(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            outside.append(request.url)

    def opening(url):
        contexts.append(
            context := browser.new_context(viewport={"width": 1366, "height": 768}, ignore_https_errors=True)
        )
        context.on("request", watch)
        # A request that only the content security policy stopped is a fault too.
        context.on(
            "console",
            lambda message: "Content Security Policy" in message.text and outside.append(message.text),
        )
        reviewer = Reviewer(context.new_page())
        reviewer.page.goto(url)
        return reviewer

    yield opening
    for context in contexts:
        context.close()
    assert outside == []
