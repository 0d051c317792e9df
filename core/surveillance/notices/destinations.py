"""Where notices go, through apprise. Each recipient of an email stands alone, so that a wrong one stops no other."""

import logging
from typing import Any, NamedTuple

from ...access.settings import own_url
from ...environment import setting
from ...errors import InputError
from ...verdicts import Level
from .notice import Notice

# apprise waits four, after which a slow server that did take a notice would get it again.
_SECONDS_FOR_AN_ANSWER = 30


class Destination(NamedTuple):
    number: int
    address: str
    recipient: str = ""

    @property
    def name(self) -> str:
        """It may hold a password."""
        return f"{self.address} {self.recipient}"

    def failure_to_take(self, notice: Notice) -> str:
        """Empty if it was delivered."""
        try:
            channel = _channel(self.number, self.address)
        except InputError as error:
            return str(error)
        service = channel[0]
        if self.recipient:
            service.targets = [each for each in service.targets if each[1] == self.recipient][:1]
        kind = {Level.ALARM: "failure", Level.NONE: "info"}.get(notice.level, "warning")
        if channel.notify(notice.body, notice.title, kind, body_format="text"):
            return ""
        to = f" to {self.recipient}" if self.recipient else ""
        return f"Address {self.number} ({service.service_name}{to}) could not be reached, or refused it."


def addresses() -> list[str]:
    return list(dict.fromkeys(each.strip(",") for each in setting("NOTICES").split() if each.strip(",")))


def destinations() -> list[Destination]:
    return [
        Destination(number, address, recipient)
        for number, address in enumerate(addresses(), 1)
        for recipient in _recipients(number, address) or [""]
    ]


def check_addresses(*, required: bool = False) -> None:
    if required and not addresses():
        raise InputError("No place for notices is named. Set SHIFTWATCH_NOTICES.")
    for number, address in enumerate(addresses(), 1):
        own_url()  # Every notice links to it.
        _channel(number, address)


def _recipients(number: int, address: str) -> list[str]:
    from apprise.plugins.email import NotifyEmail

    try:
        service = _channel(number, address)[0]
    except InputError:  # Each delivery says so.
        return []
    return (
        list(dict.fromkeys(email for _, email in service.targets)) if isinstance(service, NotifyEmail) else []
    )


def _channel(number: int, address: str) -> Any:
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True  # It may quote an address.
    # Without the icons, which a chat would fetch from apprise's own site.
    asset = AppriseAsset(
        app_id="Shiftwatch", app_desc="Shiftwatch", app_url="", image_url_mask="", image_url_logo=""
    )
    channel: Any = Apprise(asset=asset)
    if not channel.add(address):
        raise InputError(
            f"Address {number} of SHIFTWATCH_NOTICES is none that apprise knows. Give ones such as "
            "mailtos://user:password@mail.example.org?to=team@example.org, with spaces between them."
        )
    channel[0].socket_read_timeout = max(channel[0].socket_read_timeout, _SECONDS_FOR_AN_ANSWER)
    return channel
