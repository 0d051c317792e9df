"""What a check must provide.

A check is a folder with `check.py`, which describes it, and `run.py`, whose function `run(inputs, options)` returns its
result. The description, the options and the result import no torch, so that lists and old runs open at once.
What a public function needs imports no DuckDB, so that a notebook needs no history.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec
import pandas as pd

from ..cases.cases import Cases
from ..cases.image_set import ImageSet, decoded_alike, images_of
from ..files import new_id, now
from ..render.blocks import Banner, Section
from ..store.actor import Right
from ..store.run import Request, Run, SetSummary

if TYPE_CHECKING:
    from ..networks.models import Model
    from ..store.workspace import Workspace

INVESTIGATE, BEFORE_RELEASE = "Investigate", "Before release"


@dataclass(frozen=True)
class CaseList[Result]:
    """Cases that a result singles out. Their names appear on the screen and in a CSV file, but never in a record."""

    title: str
    table: Callable[[Result], pd.DataFrame]
    """A row a case, with its `picture`."""


@dataclass(frozen=True, kw_only=True)
class RunKind[Result]:
    """How a recorded result is drawn."""

    name: str
    """As the history stores it."""
    title: str
    result: type[Result]
    """A frozen dataclass of plain values, with a field `versions`."""
    banner: Callable[[Result], Banner]
    sections: Callable[[Result], list[Section]]
    rows: Callable[[Result], Iterable[Any]] | None = None
    """The result as a table to export: dataclasses or dictionaries."""
    cases: CaseList[Result] | None = None
    judges_scores: bool = False
    """Whether its verdict rests on one model's scores, and so must say whose they are."""

    def has_table(self, run: Run) -> bool:
        return bool(self.rows and list(islice(self.rows(self.result_of(run)), 1)))

    def result_of(self, run: Run) -> Result:
        return msgspec.json.decode(run.result, type=self.result)

    def new_run(self, title: str, sets: list[SetSummary], result: Result, plan: str | None = None) -> Run:
        banner, encoded = self.banner(result), msgspec.json.encode(result).decode()
        return Run(new_id(), self.name, now(), title, banner.level, banner.headline, sets, plan, encoded)


@dataclass(frozen=True)
class Screen:
    name: str
    """Of its file in pages/."""
    title: str
    icon: str
    listed: bool = True
    titled: bool = True
    """Whether its title takes up room on it."""
    right: Right = Right.READ
    section: str = INVESTIGATE
    """Where the navigation lists a check."""


@dataclass(frozen=True, kw_only=True)
class Check[Options, Result](RunKind[Result]):
    folder: str | None
    """The `__package__` of its folder."""
    options: type[Options]
    """A frozen dataclass of plain values."""
    run_title: Callable[[Options, list[str]], str]
    """From the options and the names of the sets."""
    screen: Screen
    purpose: str
    """What it finds out. It finishes the sentence "Press Run to learn"."""

    def run(self, inputs: "Inputs", options: Options) -> Result:
        return import_module(".run", self.folder).run(inputs, options)


@dataclass(frozen=True)
class Inputs:
    """What the runner opened for a check."""

    workspace: "Workspace"
    request: Request
    sets: dict[str, Cases]
    """By role, the reference first."""
    model: "Model | None"

    @property
    def images(self) -> dict[str, ImageSet]:
        """The sets, for a check that needs pictures."""
        return {role: images_of(cases) for role, cases in self.sets.items()}

    def scored(self, *roles: str) -> list[Cases]:
        """These sets with the model's outputs; without a model, with those of their tables."""
        return scored_alike(self.model, [self.sets[role] for role in roles])


def scored_alike(model: "Model | None", sets: Sequence[Cases]) -> list[Cases]:
    """Sets that are compared are decoded alike first, or their scores would differ by their file formats."""
    return list(map(model.score, decoded_alike(*map(images_of, sets))) if model else sets)
