"""A real SMTP server on loopback, which is down until it is started."""

import email.policy

from aiosmtpd.controller import Controller

from tests.builders import free_port


class Mail:
    def __init__(self):
        self.messages, self._running, port = [], False, free_port()
        self.address = (
            f"mailto://127.0.0.1:{port}?from=shiftwatch@example.org&to=team@example.org&mode=insecure"
        )
        self._controller = Controller(self, hostname="127.0.0.1", port=port)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def start(self):
        self._controller.start()
        self._running = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._running:
            self._controller.stop()
