"""Things that the user can delete, a folder each. DuckDB would keep deleted text in its file.

A change is put beside its place, recorded in the trail, and then settled: kept if the trail has it, else dropped.
Settling also ends a change whose process was killed, so a crash never looks like tampering.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Protocol

import msgspec

from ..errors import FROM_A_BACKUP, DamagedError, InputError
from ..files import write_whole
from .actor import Right
from .seals import CONTENTS, DESCRIPTION, altered_file, latest_records, list_contents, seal_of
from .trail import Event
from .workspace import Workspace

SEALED_LATE = "sealed_late"
_LONGEST_NAME = 100
_PENDING_FOLDER, _PENDING_DESCRIPTION = ".pending", ".next"


class Described(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def created(self) -> datetime: ...


@dataclass(frozen=True)
class Damaged:
    """An item whose description cannot be trusted. It can only be restored or deleted."""

    id: str
    name: str
    fault: str


class Folders[Item: Described]:
    """One kind of such things in one workspace."""

    place: ClassVar[str]
    event: ClassVar[type[Event[Any]]]
    description: type[Item]
    remedy = f"{FROM_A_BACKUP}, and copy that file back from there. Or delete it and add it again."
    replaceable = False
    """Whether an item is made again when it is needed, so that a missing one is no damage."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.home, self.noun = workspace, workspace.home, self.event.kind
        self.lock = workspace.folders_lock()

    def recorded(self, item: Item) -> dict[str, Any]:
        """What the trail keeps for ever. Nothing here may point at a patient."""
        return {}

    def sealed_files(self, folder: Path) -> list[Path]:
        return [path for path in folder.rglob("*") if path.is_file()]

    def is_whole(self, item: Item) -> bool:
        """For one from before seals, which must not be sealed in a broken state."""
        return True

    def folder(self, item: Described | Damaged) -> Path:
        return self.home.subfolder(self.place) / item.id

    def intact_folder(self, item: Item) -> Path:
        """The way to an item's files for any work that rests on them."""
        if fault := self.fault_in_files(self.find(item.id)):
            raise self.refusal(Damaged(item.id, item.name, fault))
        return self.folder(item)

    def fault_in_files(self, item: Item) -> str:
        path = altered_file(self.folder(item))
        return f"its file {path.name} {'was changed' if path.exists() else 'is missing'}" if path else ""

    def refusal(self, damaged: Damaged) -> DamagedError:
        return DamagedError(
            f"The {self.noun} '{damaged.name}' in {self.folder(damaged)} is damaged: {damaged.fault}. "
            f"{self.remedy}"
        )

    def all(self) -> list[Item]:
        """Oldest first, without those that `damaged` lists."""
        found = [item for item in self._survey() if not isinstance(item, Damaged)]
        return sorted(found, key=lambda item: item.created)

    def damaged(self) -> list[Damaged]:
        return [item for item in self._survey() if isinstance(item, Damaged)]

    def look_up(self, name_or_id: str) -> Item | Damaged | None:
        found = self._survey(only=name_or_id) or [item for item in self._survey() if item.name == name_or_id]
        return found[0] if found else None

    def find(self, name_or_id: str) -> Item:
        found = self.find_even_if_damaged(name_or_id)
        if isinstance(found, Damaged):
            raise self.refusal(found)
        return found

    def find_even_if_damaged(self, name_or_id: str) -> Item | Damaged:
        if found := self.look_up(name_or_id):
            return found
        raise InputError(f"There is no {self.noun} '{name_or_id}'. It may have been deleted; choose another.")

    def free_name(self, wanted: str) -> str:
        name = " ".join(wanted.split())[:_LONGEST_NAME]
        if not name:
            raise InputError(f"The {self.noun} needs a name. Type one.")
        taken = {item.name for item in self._survey()}
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
        return name if name not in taken else next(other for other in numbered if other not in taken)

    def publish(self, item: Item, staging: Path) -> None:
        """Move a finished folder into place in one step."""
        list_contents(staging, self.sealed_files(staging))
        write_whole(staging / DESCRIPTION, description := msgspec.json.encode(item))
        with self._settling():
            pending = staging.rename(self.folder(item).with_suffix(_PENDING_FOLDER))
            self.workspace.record(self._event("Added", item, seal=seal_of(pending, description)))

    def update(self, item: Item, verb: str = "Changed") -> None:
        with self._settling():
            folder = self.folder(self.find(item.id))
            write_whole(folder.with_suffix(_PENDING_DESCRIPTION), description := msgspec.json.encode(item))
            self.workspace.record(self._event(verb, item, seal=seal_of(folder, description)))

    def remove(self, item: Item | Damaged) -> None:
        with self._settling():
            found = self.find_even_if_damaged(item.id)
            with suppress(FileNotFoundError):
                self.folder(item).rename(self.folder(item).with_name(item.id + _PENDING_FOLDER))
            name = item.id if isinstance(found, Damaged) else self.recorded(found).get("name", item.id)
            self.workspace.record(self.event(item.id, f"Deleted the {self.noun} {name}", None))

    def _event(self, verb: str, item: Item, **more: Any) -> Event[Any]:
        value = self.recorded(item) | more
        return self.event(item.id, f"{verb} the {self.noun} {value.get('name', item.id)}", value)

    @contextmanager
    def _settling(self) -> Iterator[None]:
        self.workspace.require(self.event)
        with self.lock:
            self.bring_up_to_date()
            try:
                yield
            finally:
                self._settle()

    def _settle(self) -> None:
        for pending in self.home.subfolder(self.place).iterdir():
            if pending.suffix not in (_PENDING_FOLDER, _PENDING_DESCRIPTION):
                continue
            folder, record = pending.with_suffix(""), latest_records(self.home, self.noun).get(pending.stem)
            if pending.is_dir():
                pending.rename(folder) if record else shutil.rmtree(pending)
            elif record and record.get("seal") == seal_of(folder, pending.read_bytes()):
                pending.replace(folder / DESCRIPTION)
            else:
                pending.unlink()

    def bring_up_to_date(self) -> None:
        """Settle what a killed process left, and seal what was stored before there were seals."""
        with self.lock:
            records = latest_records(self.home, self.noun)
            self._settle()
            first_time = not any("seal" in record for record in records.values())
            for folder in self._folders():
                record = records.get(folder.name)
                unsealed = "seal" not in record if record else first_time
                if unsealed and (item := self._described(folder)) and self.is_whole(item):
                    own = (folder / DESCRIPTION, folder / CONTENTS)
                    list_contents(folder, [path for path in self.sealed_files(folder) if path not in own])
                    seal = seal_of(folder, own[0].read_bytes())
                    self.workspace.for_upkeep().record(
                        self._event("Sealed", item, seal=seal, **{SEALED_LATE: True})
                    )

    def _folders(self) -> list[Path]:
        return sorted(path for path in self.home.subfolder(self.place).iterdir() if path.is_dir())

    def _described(self, folder: Path) -> Item | None:
        try:
            item = msgspec.json.decode((folder / DESCRIPTION).read_bytes(), type=self.description)
        except (OSError, ValueError):
            return None
        return item if item.id == folder.name else None

    def _survey(self, only: str | None = None) -> list[Item | Damaged]:
        """Every way to an item or its files leads through here."""
        self.workspace.need(Right.READ)
        with self.lock:
            self.bring_up_to_date()
            records = latest_records(self.home, self.noun)
            ids = {folder.name for folder in self._folders()} | set(() if self.replaceable else records)
            return [self._read(each, records.get(each)) for each in sorted(ids) if only in (None, each)]

    def _read(self, item_id: str, record: dict[str, Any] | None) -> Item | Damaged:
        item = self._described(folder := self.home.subfolder(self.place) / item_id)
        if not folder.exists():
            fault = "its folder is missing"
        elif item is None:
            fault = f"its file {DESCRIPTION} is missing or unreadable"
        elif record is None:
            fault = "the trail has no record of it"
        elif "seal" not in record:
            fault = "one of its files is missing or unreadable"
        elif not (folder / CONTENTS).exists():
            fault = f"its file {CONTENTS} is missing"
        elif seal_of(folder, (folder / DESCRIPTION).read_bytes()) != record["seal"]:
            fault = f"its file {DESCRIPTION} or {CONTENTS} was changed"
        else:
            return item
        return Damaged(item_id, item.name if item else (record or {}).get("name", item_id), fault)
