"""The files under a folder, in a fixed order and without the litter of macOS and Windows."""

import os
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..cases import limits
from ..cases.accounting import Skipped
from ..errors import InputError

_LITTER = {
    *("__macosx", ".ds_store", ".spotlight-v100", ".trashes", ".fseventsd", ".git", ".ipynb_checkpoints"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "dicomdir"),
}


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or name.startswith(("._", "~$", ".~lock."))


def display_name(path: str) -> str:
    """A relative path as tables spell it: composed accents, forward slashes, valid Unicode."""
    return unicodedata.normalize("NFC", os.fsencode(path).decode(errors="backslashreplace"))


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    system_files: int = 0
    directories: list[str] = field(default_factory=list)
    """DICOMDIR files, which need no reading."""
    visits: Counter[Path] = field(default_factory=Counter)
    """By how many paths each real folder was reached."""


def is_within(path: Path, roots: list[Path] | None) -> bool:
    """Whether `path`, with links followed, lies under one of `roots`. None allows any place."""
    # Unlike `resolve`, `realpath` does not raise for a link that leads to itself.
    return roots is None or any(Path(os.path.realpath(path)).is_relative_to(root.resolve()) for root in roots)


def list_files(folder: Path, roots: list[Path] | None = None) -> Listing:
    listing = Listing()
    _walk(folder, "", (folder.resolve(),), roots, listing)
    listing.files.sort()
    return listing


def _walk(top: Path, prefix: str, above: tuple[Path, ...], roots: list[Path] | None, found: Listing) -> None:
    def skip(name: str, cause: str, rest: str) -> None:
        found.skipped.append(Skipped.unreadable(display_name(name), cause, rest))

    if len(above) > limits.FOLDER_DEPTH + 1:
        raise InputError(
            f"{top.name} has folders nested more than {limits.FOLDER_DEPTH} deep, which is the limit. "
            "Choose a folder nearer to the images."
        )
    found.visits[above[-1]] += 1
    if found.visits[above[-1]] > limits.PATHS_TO_A_FOLDER:
        raise InputError(
            f"{top.name} has links that reach one folder by more than {limits.PATHS_TO_A_FOLDER} paths, which is "
            "the limit. Remove the links, or choose the folder that holds the images themselves."
        )
    try:
        entries = os.scandir(top / prefix)
    except OSError as error:
        skip(prefix or ".", "The folder cannot be opened", f" ({error.strerror}). Check its permissions.")
        return
    with entries:
        for entry in entries:
            name = prefix + entry.name
            if entry.name.lower() == "dicomdir" and entry.is_file():
                found.directories.append(display_name(name))
            elif is_litter(entry.name):
                found.system_files += 1
            elif entry.is_symlink() and not is_within(Path(entry.path), roots):
                skip(name, "A link that leads outside the allowed folders", ". Copy the file in instead.")
            elif entry.is_symlink() and not Path(entry.path).exists():
                skip(name, "A link to a file that is gone", ". Restore the file or remove the link.")
            elif entry.is_dir():
                if (real := Path(entry.path).resolve()) in above:
                    found.system_files += 1  # a link back up the tree
                else:
                    _walk(top, name + "/", (*above, real), roots, found)
            elif entry.is_file():
                found.files.append(name)
            else:
                skip(name, "Not an ordinary file", ".")
            check_file_count(len(found.files) + len(found.skipped), top.name)


def check_file_count(files: int, source: str) -> None:
    if files > limits.FILES_A_SET:
        raise InputError(
            f"{source} holds more than {limits.FILES_A_SET:,} files, which is the limit for one set. "
            "Split it, for example by month."
        )
