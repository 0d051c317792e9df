"""Which cases of a set are new to a plan, and which batches they make with those that wait. It records nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

import pandas as pd

from ..cases.accounting import NO_CASE, Fate
from ..cases.cases import Cases
from ..errors import InputError
from ..files import new_id, now
from ..intake.dicom.header import EXAM, LINKS
from ..stats.limits import FEWEST_PATIENTS
from ..store.format_2 import todays_facts
from ..store.runs import counted_pictures, received_pictures
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..wording import count
from .ledger import Delivery
from .monitors.timeline import days_of
from .plan_sets import counted_batches
from .repeats import refuse_other_results
from .status import PlanStatus

IN_THE_REFERENCE, SET_GONE = "also in the reference", "its set was deleted or changed before it was counted"


@dataclass(frozen=True)
class Offer:
    """How a set is handed in."""

    by_month: bool = False
    period: date | None = None
    """A day of the month to which its cases without a date belong."""
    again: bool = False
    """Whether cases of a withdrawn batch count anew."""


@dataclass(frozen=True)
class Proposed:
    """A batch, before its look."""

    name: str
    parts: list[tuple[Delivery, Cases]]
    days: tuple[date, date] | None

    @property
    def patients(self) -> int:
        return pd.concat([cases.table["patient"] for _, cases in self.parts]).str.casefold().nunique()

    def describe(self) -> str:
        size, unit = sum(len(cases) for _, cases in self.parts), self.parts[0][1].unit
        return f"{count(size, unit)} of {count(self.patients, 'patient')}"


@dataclass
class Receipt:
    """What handing in a set changes."""

    deliveries: list[Delivery] = field(default_factory=list)
    """A new one first, if anything is new. Then earlier ones whose waiting cases this set holds too."""
    pictures: dict[str, bool] = field(default_factory=dict)
    """Those of the new delivery, and for each whether it is to be counted."""
    repeated: int = 0
    withdrawn: int = 0


class Receiver:
    def __init__(self, sets: Sets, status: PlanStatus, reference: Cases | None) -> None:
        self.sets, self.status = sets, status
        self._reference = set() if reference is None else set(reference.records["picture"])
        self._reference_cases = reference
        self.counted = counted_pictures(sets.workspace, status.plan.id)
        self.deliveries = {each.id: each for each in status.deliveries}
        self._waiting: dict[str, set[str]] = {}
        self._settled = {
            p for run, pictures in self.counted.items() if run not in status.withdrawn for p in pictures
        }
        self._taken_back = [run for run in status.withdrawn if run in self.counted]
        self._withdrawn = {picture for run in self._taken_back for picture in self.counted[run]}
        received = received_pictures(sets.workspace, status.plan.id)
        for account in status.accounts:
            pictures = received.get(account.delivery.id, {})
            self._settled.update(picture for picture, taken in pictures.items() if not taken)
            if account.waiting:
                done = {picture for run in account.runs for picture in self.counted[run]}
                self._waiting[account.delivery.id] = {p for p, taken in pictures.items() if taken} - done

    @property
    def sets_received(self) -> set[str]:
        return {
            each.set
            for each in (*self.deliveries.values(), *(account.delivery for account in self.status.accounts))
        }

    def is_finished_with(self, set_id: str) -> bool:
        own = [each for each in self.deliveries.values() if each.set == set_id]
        return not any(each.closed or self._waiting.get(each.id) for each in own)

    def receive(self, stored: StoredSet, cases: Cases, offer: Offer) -> Receipt:
        self._check(stored, cases, offer)
        if not {*LINKS}.isdisjoint(cases.records):  # Only DICOM is decoded differently.
            self._settled |= self._counted_in_format_2 | self._in_another_form(
                cases, self._settled.union(*self._waiting.values())
            )
            self._withdrawn |= self._in_another_form(cases, self._withdrawn)
            self._reference |= _same_exams(cases, self._reference_cases, self._reference)
        pictures, receipt = cases.records["picture"].tolist(), Receipt()
        here, waiting = set(pictures), set[str]().union(*self._waiting.values())
        withdrawn = set() if offer.again else (here & self._withdrawn) - self._settled - waiting
        new = here - self._settled - waiting - withdrawn
        if new and any(
            0 < len(withdrawn.intersection(self.counted[run])) < len(self.counted[run])
            for run in self._taken_back
        ):
            raise InputError(
                f"'{cases.name}' holds a part of a batch that was withdrawn. Take those cases out of it or, if it "
                "is the corrected file,",
                in_code="count them again with --again.",
                on_screen="tick 'Count any cases that were withdrawn again'.",
            )
        receipt.withdrawn, receipt.repeated = len(withdrawn), len(here - new - withdrawn)
        excluded = Counter({IN_THE_REFERENCE: len(new & self._reference)})
        receipt.pictures = {picture: picture not in self._reference for picture in sorted(new)}
        # The same pixels in another file are one case.
        excluded[Fate.DUPLICATE.value] += sum(map(new.__contains__, pictures)) - len(new)
        skipped = [each for each in cases.left_out if each.kind not in NO_CASE]
        for each, name in zip(
            skipped, cases.home.pseudonyms(f"{s.kind} {s.file}" for s in skipped), strict=True
        ):
            # Another set's broken file may have the same name.
            if new == here or name not in self._settled:
                receipt.pictures[name] = False
                excluded[str(each.kind)] += 1
        placed = {"set": stored.id, "fingerprint": cases.fingerprint, "by_month": offer.by_month}
        if receipt.pictures:
            taken = {picture for picture, counts in receipt.pictures.items() if counts}
            delivery = Delivery(
                id=new_id(),
                source=stored.recorded_name,
                arrived=now(),
                unit=cases.unit,
                received=len(taken) + excluded.total(),
                excluded=dict(+excluded),
                period=offer.period,
                **placed,  # type: ignore[arg-type]
            )
            receipt.deliveries.append(delivery)
        # An export that grows holds the waiting cases again, and its earlier set no longer matches its folder.
        for earlier in (self.deliveries[key] for key, own in self._waiting.items() if own and own <= here):
            moved = replace(earlier, period=offer.period or earlier.period, **placed)  # type: ignore[arg-type]
            receipt.deliveries += [moved] if moved != earlier else []
        if receipt.pictures:
            self._waiting[delivery.id] = taken
            self._settled.update(receipt.pictures.keys() - taken)
        self.deliveries |= {each.id: each for each in receipt.deliveries}
        return receipt

    @cached_property
    def _counted_in_format_2(self) -> set[str]:
        """Those pictures, under the hashes that their files give today."""
        found: set[str] = set()
        for stored in (each for key, each in self.status.sets.items() if key in self.sets_received):
            if (root := self.sets.root_of(stored)).settled:
                source = self.sets.source(root)
                records = source.scan.records.query("frame < 0")
                facts = todays_facts(
                    source.home, source.folder, records[records["picture"].isin(self._settled)]
                )
                found |= {each.picture for each in facts}
        return found

    def _in_another_form(self, cases: Cases, known: set[str]) -> set[str]:
        """A study is known by its pixels where all images came, and by its IDs where only a sample did."""
        found: set[str] = set()
        for stored in (each for key, each in self.status.sets.items() if key in self.sets_received):
            if known and stored.accounting and stored.accounting.unit != cases.unit:
                found |= _same_exams(cases, self.sets.open(stored), known)
        return found

    def _check(self, stored: StoredSet, cases: Cases, offer: Offer) -> None:
        cases.require_patients()
        if offer.by_month and not offer.period and days_of([cases]) is None:
            raise InputError(
                f"'{cases.name}' has no dates to split on. Map its date column, or add it as one batch."
            )
        if offer.period and offer.period > now().date():
            raise InputError(f"The period {offer.period:%Y-%m} lies in the future. Check it.")
        if not offer.by_month and (days := days_of([cases])) and days[1] > now().date() + timedelta(1):
            raise InputError(f"'{cases.name}' has the date {days[1]}, which lies in the future. Correct it.")
        if stored.id not in self.sets_received and cases.unit == "case" and EXAM not in cases.records:
            refuse_other_results(cases, counted_batches(self.sets, self.status.batches, self.counted, []))
        counted = (
            each.delivery for each in self.status.accounts if each.counted and each.delivery.set == stored.id
        )
        # A pulled set grows, and its cases are known by what no reading changes.
        if not self.sets.root_of(stored).query and any(
            each.fingerprint not in ("", cases.fingerprint) for each in counted
        ):
            raise InputError(
                f"'{cases.name}' is read differently than when the plan counted it, so its cases would count twice. "
                "Withdraw its batches, and add it again."
            )

    def close_gone(self) -> list[Delivery]:
        """Deliveries whose waiting cases can no longer be found."""
        closed = []
        for key in [key for key, own in self._waiting.items() if own and self._waiting_cases(key) is None]:
            delivery = self.deliveries[key]
            excluded = delivery.excluded | {SET_GONE: len(self._waiting.pop(key))}
            closed.append(replace(delivery, excluded=excluded, closed=True))
        self.deliveries |= {each.id: each for each in closed}
        return closed

    def _waiting_cases(self, key: str) -> Cases | None:
        try:
            whole = self.sets.open(self.sets.check_files(self.sets.find(self.deliveries[key].set)))
            whole.require_patients()
        except InputError:
            return None
        pictures = whole.records["picture"]
        rows = pictures.isin(self._waiting[key]) & ~pictures.duplicated()
        if rows.sum() < len(self._waiting[key]):
            return None
        # Its unreadable files count with the first batch that it gives.
        fresh = (
            len(self._waiting[key]) + sum(self.deliveries[key].excluded.values())
            == self.deliveries[key].received
        )
        return replace(
            whole.select(rows), left_out=whole.left_out if fresh or self.deliveries[key].by_month else ()
        )

    def batches(self) -> tuple[list[Proposed], list[str]]:
        """Those that are ready, in the order of their dates, and a sentence on each part that waits."""
        messages, months, whole = list[str](), defaultdict(list), []
        for key in (key for key, own in self._waiting.items() if own):
            if (cases := self._waiting_cases(key)) is None:
                continue
            delivery = self.deliveries[key]
            if not delivery.by_month:
                whole.append(
                    Proposed(self._name_of(delivery, cases), [(delivery, cases)], _days([(delivery, cases)]))
                )
                continue
            for month, part in _by_month(cases, delivery.period, messages):
                months[month].append((delivery, part))
        taken = {look.batch for _, look in self.status.batches}
        monthly = [
            Proposed(month + (", late cases" if month in taken else ""), parts, _days(parts))
            for month, parts in months.items()
        ]
        ready, small = [], list[Proposed]()
        for each in sorted([*monthly, *whole], key=lambda each: each.days[1] if each.days else now().date()):
            small.append(each)
            if (merged := _merged(small)).patients >= FEWEST_PATIENTS:
                ready.append(merged)
                small = []
        if small:
            messages.append(
                f"{merged.name}: {merged.describe()}, too few for a batch. They wait, and join the next one."
            )
        return ready, messages

    def _name_of(self, delivery: Delivery, cases: Cases) -> str:
        whole = self.sets.find(delivery.set).accounting
        is_part = whole and len(cases) + delivery.excluded.get(Fate.DUPLICATE, 0) < whole.used
        name = f"{delivery.period:%Y-%m}" if delivery.period and days_of([cases]) is None else delivery.source
        return f"{name}, new {cases.unit}s" if is_part else name

    def note_counted(self, run_id: str, batch: Proposed) -> None:
        self.counted[run_id] = [picture for _, cases in batch.parts for picture in cases.records["picture"]]
        self._settled.update(self.counted[run_id])
        for delivery, cases in batch.parts:
            self._waiting[delivery.id].difference_update(cases.records["picture"])


def _same_exams(cases: Cases, other: Cases | None, among: set[str]) -> set[str]:
    """The pictures of `cases` whose studies the other set holds in another form, under one of these pictures."""
    if other is None or other.unit == cases.unit or EXAM not in other.records or EXAM not in cases.records:
        return set()
    exams = other.records[EXAM][other.records["picture"].isin(among)].dropna()
    return set(cases.records["picture"][cases.records[EXAM].isin(exams)])


def _by_month(cases: Cases, period: date | None, messages: list[str]) -> Iterator[tuple[str, Cases]]:
    def months(table: pd.DataFrame) -> pd.Series:
        dates = table["date"] if "date" in table else pd.Series(index=table.index, dtype="datetime64[s]")
        return (dates.fillna(pd.Timestamp(period)) if period else dates).dt.to_period("M")

    own, of_files = months(cases.table), months(cases.skipped_rows)
    if undated := int(own.isna().sum()):
        messages.append(
            f"{cases.name}: {count(undated, cases.unit)} without a date wait. Add the set again with their month."
        )
    for month in sorted(own.dropna().unique()):
        if month >= pd.Period(now(), "M"):
            messages.append(
                f"{month} is not over, so its {count(int((own == month).sum()), cases.unit)} wait."
            )
            continue
        # What has no date belongs to the month, if there is only one.
        files = (
            {each.file for each in cases.left_out}
            if own.nunique() == 1
            else set(of_files.index[of_files == month])
        )
        yield (
            str(month),
            replace(cases.select(own == month), left_out=[s for s in cases.left_out if s.file in files]),
        )


def _days(parts: Sequence[tuple[Delivery, Cases]]) -> tuple[date, date] | None:
    """The cases' own dates, and the whole of a month that stands in for them."""
    days: list[date] = []
    for delivery, cases in parts:
        own = days_of([cases])
        month = pd.Period(delivery.period, "M") if delivery.period else None
        days += own or ([month.start_time.date(), min(month.end_time.date(), now().date())] if month else [])
    return (min(days), max(days)) if days else None


def _merged(small: list[Proposed]) -> Proposed:
    """Named after the last, unless that would be too small on its own."""
    parts = [part for each in small for part in each.parts]
    ends = small[-1:] if small[-1].patients >= FEWEST_PATIENTS else (small[0], small[-1])
    return Proposed(" to ".join(dict.fromkeys(each.name for each in ends)), parts, _days(parts))
