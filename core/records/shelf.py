"""Things that the user can delete, a folder each. DuckDB would keep deleted text in its file."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import msgspec
from filelock import FileLock

from ..errors import InputError
from ..workspace import Scratch, home, subfolder, write_whole
from .trail import append, changing

_DESCRIPTION = "description.json"
_LONGEST_NAME = 100
# Paths and the text of a question may name patients.
_PRIVATE = ("folder", "question", "table_name")

Step = Callable[[], object]


class Described(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def created(self) -> datetime: ...


Item = TypeVar("Item", bound=Described)


def shelves_lock() -> FileLock:
    return FileLock(home() / "shelves.lock", is_singleton=True)


@dataclass(frozen=True)
class Shelf(Generic[Item]):
    place: str
    noun: str
    kind: type[Item]
    audited: bool = True

    def folder(self, item: Item) -> Path:
        return subfolder(self.place) / item.id

    def all(self) -> list[Item]:
        """Oldest first."""
        with shelves_lock():
            files = subfolder(self.place).glob(f"*/{_DESCRIPTION}")
            found = [msgspec.json.decode(file.read_bytes(), type=self.kind) for file in files]
        return sorted(found, key=lambda item: item.created)

    def find(self, name_or_id: str) -> Item:
        for item in self.all():
            if name_or_id in (item.id, item.name):
                return item
        raise InputError(f"There is no {self.noun} '{name_or_id}'. It may have been deleted; choose another.")

    def free_name(self, wanted: str) -> str:
        name = " ".join(wanted.split())[:_LONGEST_NAME]
        if not name:
            raise InputError(f"The {self.noun} needs a name. Type one.")
        taken = {item.name for item in self.all()}
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
        return name if name not in taken else next(other for other in numbered if other not in taken)

    def update(self, item: Item) -> None:
        def describe(version: Item) -> None:
            write_whole(self.folder(item) / _DESCRIPTION, msgspec.json.encode(version))

        with shelves_lock():
            earlier = self.find(item.id)
            self._change(item, "Changed", item, partial(describe, item), partial(describe, earlier))

    def publish(self, item: Item, staging: Path) -> None:
        """Move a finished folder into place in one step."""
        write_whole(staging / _DESCRIPTION, msgspec.json.encode(item))
        self._change(item, "Added", item, *_there_and_back(staging, self.folder(item)))

    def remove(self, item: Item) -> None:
        # Moved first, so that a crash leaves no half.
        with Scratch() as bin_folder, shelves_lock():
            folder = self.folder(self.find(item.id))
            self._change(item, "Deleted", None, *_there_and_back(folder, bin_folder / item.id))

    def _change(self, item: Item, verb: str, value: Item | None, do: Step, undo: Step) -> None:
        """A change that the trail cannot record, as on a full disk, is undone."""
        with shelves_lock(), ExitStack() as on_failure:
            with changing() as connection:
                if self.audited:
                    fields = msgspec.to_builtins(value, str_keys=True)
                    kept = fields and {name: each for name, each in fields.items() if name not in _PRIVATE}
                    append(connection, self.noun, item.id, f"{verb} the {self.noun} {item.name}", kept)
                do()
                on_failure.callback(undo)
            on_failure.pop_all()


def _there_and_back(source: Path, target: Path) -> tuple[Step, Step]:
    return partial(source.rename, target), partial(target.rename, source)
