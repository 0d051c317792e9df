"""Fill a set from the PACS.

Each study is noted in a file of its own once all its copies are written, so a pull that is killed loses one study's
work at most. At its end the notes become one arrival of the set, which the trail seals.
"""

import random
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from .. import progress
from ..files import new_id, now, write_whole
from ..home import Scratch
from ..intake.dicom.header import case_keys
from ..intake.pacs.client import Pacs, Study, UndeliveredError
from ..intake.pacs.fetching import new_objects
from ..intake.pacs.query import Query
from ..intake.scan import Seen, with_issuers
from ..intake.source import Reading
from ..parallel import in_order
from .job_notes import note_reader_of
from .key import check_key
from .set_revisions import add_arrival
from .sets import Sets
from .stored_set import COPIES, StoredSet, arrived, unpacked

_NOTES = "incoming"
_AT_ONCE = 4
_FAILURES_IN_A_ROW = 8
_NOTHING_YET = "Nothing has been fetched for it yet. Fetch it again."


@dataclass
class Tally:
    listed: int = 0
    new: int = 0
    completed: int = 0
    """Studies that were there before, and got another object, such as their report."""
    failed: int = 0
    failure: str = ""
    """The last."""


class Puller:
    """The caller sees to it that no other process pulls the same set."""

    def __init__(self, sets: Sets, pacs: Pacs, wanted: StoredSet) -> None:
        """A set that does not exist yet is made when the first study is found."""
        sets.workspace.require(sets.event)
        self.sets, self.pacs, self.home, self.tally = sets, pacs, sets.home, Tally()
        self.wanted, self.folder = wanted, sets.folder(wanted)
        self.stored = sets.find(wanted.id) if sets.look_up(wanted.id) else None
        self._was_stored = bool(self.stored and self.stored.arrivals)

    def pull(self) -> Tally:
        assert self.wanted.query
        with self.sets.lock:
            check_key(self.sets.workspace)
            note_reader_of(self.home, self.wanted.id)
        with self._sealing():
            known = [each.header.links for each in self._sealed() + self._noted() if each.header]
            self._instances, self._objects = (
                {each.instance for each in known},
                Counter(each.study for each in known),
            )
            for month in self.wanted.query.months():
                progress.report(stage := f"Fetching {month.since:%B %Y}")
                studies = self.pacs.studies(month)
                self.tally.listed += len(studies)
                self._fetch(studies, stage, reports_only=False)
                if studies and month.modalities != ("SR",):
                    self._fetch(self._beside(studies, month), stage, reports_only=True)
        return self.tally

    def _beside(self, studies: list[Study], month: Query) -> list[Study]:
        """Studies of reports alone that may answer these."""
        taken, last = {each.uid for each in studies}, f"{month.last_day:%Y%m%d}"
        accessions = {each.accession for each in studies}
        return [
            each
            for each in self.pacs.studies_of_reports(month)
            if each.uid not in taken
            and (each.accession in accessions or not each.accession or each.day <= last)
        ]

    def _fetch(self, studies: list[Study], stage: str, *, reports_only: bool) -> None:
        key_of = case_keys(self.home)
        held = {study.uid: self._objects[key_of(study.uid)] for study in studies}
        due = [study for study in studies if not held[study.uid] or study.objects != held[study.uid]]
        random.shuffle(due)  # So that a few faulty studies in a row never keep the rest from being fetched.
        if due and self.stored is None:
            self._create()
        failures = 0
        with (
            Scratch(self.home) as scratch,
            closing(
                in_order(lambda study: self._fetch_study(study, scratch, reports_only), due, _AT_ONCE)
            ) as outcomes,
        ):
            for done, (study, outcome) in enumerate(zip(due, outcomes, strict=True)):
                progress.report(stage, done, len(due))
                if isinstance(outcome, UndeliveredError):
                    self.tally.failed, self.tally.failure, failures = (
                        self.tally.failed + 1,
                        str(outcome),
                        failures + 1,
                    )
                    if failures == _FAILURES_IN_A_ROW:
                        raise outcome
                    continue
                failures = 0
                self._objects[key_of(study.uid)] += outcome
                self.tally.new += bool(outcome and not (held[study.uid] or reports_only))
                self.tally.completed += bool(
                    outcome and (held[study.uid] or (reports_only and self._was_stored))
                )

    def _fetch_study(self, study: Study, scratch: Path, reports_only: bool) -> int | UndeliveredError:
        """The number of its new objects."""
        assert self.wanted.query
        objects = []
        try:
            for seen, copy in new_objects(
                self.pacs, self.home, self.wanted.query, study.uid, self._instances, reports_only=reports_only
            ):
                objects.append(seen)
                if copy:
                    _put(scratch, self.folder / COPIES / seen.file, copy)
        except UndeliveredError as error:
            return error
        if objects:
            _put(scratch, self.folder / _NOTES / new_id(), msgspec.msgpack.encode(objects))
        return len(objects)

    def _create(self) -> None:
        with self.sets.lock, Scratch(self.home) as staging:
            self.stored = replace(self.wanted, name=self.sets.free_name(self.wanted.name))
            self.sets.publish(self.stored, staging)

    def _sealed(self) -> list[Seen]:
        return arrived(self.stored, self.sets.intact_folder(self.stored), Seen) if self.stored else []

    def _noted(self) -> list[Seen]:
        """Without a study whose copies are gone, as from a backup that was made during a pull."""
        notes = (unpacked(path, Seen) for path in (self.folder / _NOTES).glob("*"))
        return [
            each
            for note in notes
            if all(
                (self.folder / COPIES / each.file).exists()
                for each in note
                if each.facts and not each.facts.blank
            )
            for each in note
        ]

    @contextmanager
    def _sealing(self) -> Iterator[None]:
        """Also after a failure, so that what was fetched can be used."""
        try:
            yield
        finally:
            sealed = {each.file for each in self._sealed()}
            fresh = {each.file: each for each in self._noted() if each.file not in sealed}
            with self.sets.lock:
                if self.stored and fresh:
                    objects = with_issuers(self.home, [fresh[file] for file in sorted(fresh)])
                    self.stored = add_arrival(self.sets, self.stored, objects)
                shutil.rmtree(self.folder / _NOTES, ignore_errors=True)


def _put(scratch: Path, target: Path, content: bytes) -> None:
    """By way of the scratch folder, where an unfinished file is cleared away."""
    write_whole(whole := scratch / new_id(), content)
    target.parent.mkdir(parents=True, exist_ok=True)
    whole.replace(target)


def widened(sets: Sets, stored: StoredSet, query: Query) -> StoredSet:
    """With the days of `query` too, if it asks for the same studies otherwise."""
    if not (own := stored.query) or replace(query, since=own.since, until=own.until) != own:
        return stored
    wider = replace(
        own,
        since=min(own.since, query.since),
        until=own.until and query.until and max(own.until, query.until),
    )
    if wider != own:
        sets.update(stored := replace(sets.find(stored.id), query=wider), "Widened the days of")
    return stored


def set_to_pull(name: str, query: Query, reading: Reading, plan: str = "") -> StoredSet:
    return StoredSet(
        new_id(),
        name,
        now(),
        COPIES,
        reading=reading,
        question=_NOTHING_YET,
        has_images=False,
        settled=False,
        query=query,
        plan=plan,
    )
