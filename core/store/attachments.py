"""Files attached to a finding. They may show a patient, so they can be deleted, and the trail lacks their names."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from typing import IO, Any

from ..cases.limits import ATTACHMENT_BYTES, MEGABYTE
from ..errors import InputError
from ..files import new_id, now, write_whole
from ..home import Scratch
from ..wording import without_controls
from .actor import Right
from .exports import exported
from .folders import Damaged, Folders
from .trail import Event

_CONTENT = "content"


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    created: datetime
    finding: str
    who: str
    size: int


class AttachmentChanged(Event[dict[str, Any] | None]):
    kind, right = "attachment", Right.DECIDE


class Attachments(Folders[Attachment]):
    place, event, description = "attachments", AttachmentChanged, Attachment

    def recorded(self, item: Attachment) -> dict[str, Any]:
        return {"finding": item.finding, "size": item.size}

    def of(self, finding: str) -> list[Attachment]:
        return [each for each in self.all() if each.finding == finding]

    def add(self, finding: str, name: str, stream: IO[bytes]) -> Attachment:
        self.workspace.require(self.event)
        name = " ".join(without_controls(PureWindowsPath(name).name).split())[-150:] or "file"
        if not 0 < len(content := stream.read(ATTACHMENT_BYTES + 1)) <= ATTACHMENT_BYTES:
            raise InputError(
                f"{name} is {'too large' if content else 'empty'}. An attachment holds up to "
                f"{ATTACHMENT_BYTES // MEGABYTE} MB."
            )
        item = Attachment(new_id(), name, now(), finding, self.workspace.actor.name, len(content))
        with Scratch(self.home) as staging:
            write_whole(staging / _CONTENT, content)
            self.publish(item, staging)
        return item

    def delete(self, item: Attachment | Damaged) -> None:
        self.remove(item)

    def content(self, item: Attachment) -> bytes:
        what = f"the attachment {item.id} of the finding {item.finding}"
        return exported(self.workspace, what, (self.intact_folder(item) / _CONTENT).read_bytes)
