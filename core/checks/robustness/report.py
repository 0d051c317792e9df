"""What a robustness study says."""

from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import combinations

import numpy as np
import pandas as pd

from ...render.blocks import (
    Banner,
    Beside,
    Block,
    Gallery,
    Section,
    Table,
    Text,
    points_to_note,
    side_by_side,
)
from ...render.charts import SERIES, Axis, Chart, Heatmap, Series
from ...verdicts import Level
from ...wording import count, listing
from .result import CLEAN, WHOLE, Cell, Overlap, Panel, RobustnessResult

_ALPHA = 0.05
_READING = (
    "The colour says how far the images moved. The number says how well they still mix with the reference's (CSG): "
    "1 is fully mixed, and 0 fully apart. The ± is the spread over five draws. In a class with few patients, "
    "even a plain change can go unfound. "
)
_SHADES = {"No shift found": 0.0, "Slight shift": 0.4, "Marked shift": 0.7, "Strong shift": 1.0}
_MARKED_FROM, _STRONG_FROM = 0.35, 0.7
_STAR_AGAINST_CLEAN = (
    "A star marks a shift that the corruption caused: a test compares the same images with and without it, and also "
    "finds changes that leave them mixed, such as noise."
)
_STAR_AGAINST_REFERENCE = (
    "A star marks a difference from the reference, by a test on patients that also finds changes that leave the "
    "images mixed, such as noise. By chance, one cell in twenty gets a star."
)
_ACCURACY = "The share of each class that the model gets right, on up to 250 images."


def _shifted(cell: Cell) -> bool:
    return cell.pvalue is not None and cell.pvalue <= _ALPHA


def _distance(cell: Cell) -> float:
    return max(1 - (cell.csg or 0), cell.distance or 0)


def shift_in_words(cell: Cell) -> str:
    """Only a shift that the test found gets a colour, and each that it found does."""
    if cell.pvalue is None:
        return "Too few patients to tell"
    steps = 1 + (_distance(cell) >= _MARKED_FROM) + (_distance(cell) >= _STRONG_FROM)
    return list(_SHADES)[steps if _shifted(cell) else 0]


def banner(result: RobustnessResult) -> Banner:
    if result.overlaps:
        return _overlap_banner(result.overlaps)
    cells = [cell for panel in result.panels for cell in panel.cells if cell.csg is not None]
    tested = [cell for cell in cells if cell.pvalue is not None]
    if not (changed := [cell for cell in tested if cell.column != CLEAN or result.study == "deployment"]):
        needed = "A class needs five patients on each side, with different images."
        return Banner(Level.UNKNOWN, "Too few patients to tell", needed)
    table = pd.DataFrame(changed).assign(
        shifted=list(map(_shifted, changed)), distance=list(map(_distance, changed))
    )
    if result.study == "deployment":
        return _deployment_banner(table, len(result.panels[0].cells) - len(table))
    by_corruption = table.groupby("column")[["distance", "shifted"]].mean()
    seen, tried = int((by_corruption["shifted"] > 0.5).sum()), count(len(by_corruption), "corruption")
    text = f"Of these simulated faults, '{by_corruption['distance'].idxmax()}' moves the images furthest."
    accuracy = pd.DataFrame(cells).astype({"accuracy": float}).groupby("column")["accuracy"].mean().dropna()
    if len(accuracy) > 1 and CLEAN in accuracy:
        worst = accuracy.drop(CLEAN).idxmin()
        text += (
            f" The model does worst with '{worst}': {accuracy[worst]:.0%} right in an average class, against "
            f"{accuracy[CLEAN]:.0%} on clean images."
        )
    return Banner(None, f"A shift shows in most classes for {seen} of {tried}", text)


def _deployment_banner(table: pd.DataFrame, untested: int) -> Banner:
    # One of many cells often gets a star by chance, so the verdict is held to Holm's correction.
    table = table.sort_values("pvalue")
    passes = table["pvalue"].astype(float) * np.arange(len(table), 0, -1) <= _ALPHA
    found = table[passes.cummin()].sort_values("csg")
    classes, shifted = (each.loc[each["row"] != WHOLE, "row"] for each in (table, found))
    if len(shifted):
        headline = f"A shift shows in {len(shifted)} of {count(len(classes), 'class')}"
    elif len(classes):
        headline = (
            "A shift shows in the whole set, but in no single class" if len(found) else "No shift detected"
        )
    else:
        headline = "The sets differ" if len(found) else "No shift detected"
    remarks = [f"The class '{name}' differs most." for name in shifted.iloc[:1]]
    if len(found) < table["shifted"].sum():
        remarks.append(f"Among this many classes, the {'other ' if len(found) else ''}stars could be chance.")
    if classes.empty:
        remarks.append("They could be compared only as a whole, not class by class.")
    elif untested:
        remarks.append(f"{count(untested, 'class')} had too few patients to be tested.")
    return Banner(Level.CHANGE if len(found) else Level.NONE, headline, " ".join(remarks))


def _overlap_banner(overlaps: list[Overlap]) -> Banner:
    first = overlaps[0]
    pairs = combinations(range(len(first.classes)), 2)
    one, other = (first.classes[i] for i in max(pairs, key=lambda pair: first.similarity[pair[0]][pair[1]]))
    scores = listing(f"{each.score:.2f} for {each.title}" for each in overlaps)
    text = (
        f"The overlap of all classes (CSG) is {scores}. At 0 they are fully apart; the higher, the harder they are "
        "to tell apart."
    )
    return Banner(None, f"The classes '{one}' and '{other}' look most alike", text)


def sections(result: RobustnessResult) -> list[Section]:
    found = [Section(each.title, [_overlap(each)]) for each in result.overlaps]
    if result.panels:
        maps = list(map(shift_heatmap, result.panels))
        star = _STAR_AGAINST_CLEAN if result.panels[0].against_clean else _STAR_AGAINST_REFERENCE
        narrow = all(len(each.columns) <= 6 for each in maps)
        blocks = [*(side_by_side(maps) if narrow else maps), Text(_READING + star, quiet=True)]
        found.append(Section("How far the images move", blocks))
    for panel in result.panels:
        found += [*_accuracy(panel), *_cleanlab(panel)]
    if previews := [Gallery(panel.title, panel.previews) for panel in result.panels if panel.previews]:
        found.append(Section("The corruptions", previews))
    features = "Pixels, at up to 64 a side" if result.features == "pixels" else "The encoder's five stages"
    rows = [
        ["Features", features],
        ["Sizes", "Balanced" if result.balanced else "As they are, which hides shifts where they differ"],
        ["Seed", str(result.seed)],
    ]
    method = (
        "The cumulative spectral gradient (CSG; Branchaud-Charron et al., CVPR 2019) counts how often the ten nearest "
        "neighbours of up to 250 images a group belong to another group. One patient's images are never neighbours."
    )
    notes = points_to_note(result.notes)
    return [*found, *notes, Section("Method", [Text(method), Table([], rows)], technical=True)]


def shift_heatmap(panel: Panel) -> Heatmap:
    heatmap = _heatmap(panel, lambda cell: _SHADES.get(shift_in_words(cell)), _csg_label)
    return replace(heatmap, key=_SHADES, dark_is_high=True)


def _csg_label(cell: Cell) -> str:
    return f"{cell.csg:.2f}{'*' if _shifted(cell) else ''} ±{cell.spread:.2f}".replace("±0.", "±.")


def _heatmap(panel: Panel, value: Callable[[Cell], float | None], label: Callable[[Cell], str]) -> Heatmap:
    """Classes run across and corruptions down, where their long names fit. Dark means far from the reference."""
    classes, changes = (
        list(dict.fromkeys(getattr(cell, part) for cell in panel.cells)) for part in ("row", "column")
    )
    cells = {(cell.row, cell.column): cell for cell in panel.cells}
    grid = [[cells[name, change] for name in classes] for change in changes]
    labels = [
        [
            label(cell) if value(cell) is not None else "missing" if 0 in cell.images else "too few"
            for cell in row
        ]
        for row in grid
    ]
    if len(classes) > 8:
        labels = [[text.replace(" ", "\n") for text in row] for row in labels]
    values = [[value(cell) for cell in row] for row in grid]
    return Heatmap(panel.title, classes, changes, values, labels, x_title="Class", dark_is_high=False)


def _accuracy(panel: Panel) -> list[Section]:
    if all(cell.accuracy is None for cell in panel.cells):
        return []
    judged = Panel(panel.title, [cell for cell in panel.cells if cell.row != WHOLE])
    heatmap = _heatmap(judged, lambda cell: cell.accuracy, lambda cell: f"{cell.accuracy:.0%}")
    keyed = replace(heatmap, key={"All right": 1, "Half right": 0.5, "None right": 0})
    return [Section("The model's accuracy", [keyed, Text(_ACCURACY, quiet=True)])]


def _cleanlab(panel: Panel) -> list[Section]:
    cells = pd.DataFrame([cell for cell in panel.cells if cell.non_iid is not None])
    if cells.empty:
        return []
    rows = []
    for name, part in cells.groupby("column", sort=False):
        varies = len(part) > 2 and min(part["csg"].std(), part["non_iid"].std()) > 1e-9
        rows.append([str(name), f"{part['csg'].corr(part['non_iid']):+.2f}" if varies else "not estimable"])
    heatmap = _heatmap(panel, lambda cell: cell.non_iid, lambda cell: f"{cell.non_iid:.2f}")
    caveat = "Cleanlab's score is a p-value, low for a shift. It takes no account of patients."
    table = Table(["Change", "Correlation with CSG across classes"], rows)
    return [Section("Cleanlab's non-IID score", [heatmap, Text(caveat, quiet=True), table])]


def _overlap(each: Overlap) -> Block:
    labels = [[f"{value:.2f}" for value in row] for row in each.similarity]
    title = f"Similarity of classes: CSG {each.score:.2f} ±{each.spread:.2f}"
    heatmap = Heatmap(
        title, each.classes, each.classes, each.similarity, labels, key={"Apart": 0, "Alike": 1}
    )
    spectrum = Series("Eigenvalue", "line", range(len(each.spectrum)), each.spectrum, SERIES[0])
    ranks = Axis("Smallest to largest", names=[str(rank + 1) for rank in spectrum.x])
    caption = (
        "The eigenvalues that CSG sums up. An early, steep rise means classes that are hard to separate."
    )
    return Beside(heatmap, Chart("Spectrum", ranks, Axis("Eigenvalue"), [spectrum], caption=caption))


def rows(result: RobustnessResult) -> list[dict[str, object]]:
    def row_of(panel: Panel, cell: Cell) -> dict[str, object]:
        own = asdict(cell)
        place = {"set": panel.title, "class": own.pop("row"), "change": own.pop("column")}
        counts = dict(zip(("reference_images", "changed_images"), own.pop("images"), strict=True))
        rounded = {name: value and round(value, 4) for name, value in own.items()}
        return place | counts | rounded | {"verdict": shift_in_words(cell)}

    cells = [row_of(panel, cell) for panel in result.panels for cell in panel.cells]
    return cells + [
        {"set": each.title, "class": first, "other_class": second, "similarity": value, "csg": each.score}
        for each in result.overlaps
        for first, row in zip(each.classes, each.similarity, strict=True)
        for second, value in zip(each.classes, row, strict=True)
    ]
