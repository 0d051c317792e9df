"""What became of the files of one set. It names files, so it is shown and never stored."""

from ..cases.accounting import OTHER_OBJECTS, SET_ASIDE, Fate
from ..cases.cases import Cases
from ..cases.columns import attribute_columns, output_columns
from ..cases.groups import case_names
from ..cases.image_set import pictured
from ..intake.label_matching import LabelMatch
from ..wording import capitalised, count, listing, spoken
from .blocks import Block, Bullets, Figures, Lead, Section, Table, Text

_MOST_LISTED = 200


def totals(images: Cases) -> Figures:
    counts = images.accounting()
    others = dict(counts.skipped)
    duplicate, blank, missing = (others.pop(fate, 0) for fate in (Fate.DUPLICATE, Fate.BLANK, Fate.MISSING))
    aside, objects = (sum(others.pop(fate, 0) for fate in fates) for fates in (SET_ASIDE, OTHER_OBJECTS))
    numbers = {f"{counts.unit.capitalize()}s used": counts.used}
    if counts.unit == "image":
        numbers |= {"Skipped": sum(others.values()), "Duplicate": duplicate, "Blank": blank}
        numbers |= {"Rows without an image": missing} if missing else {}
    elif images.cells.empty:
        sample = pictured(images)
        numbers |= {
            "Images": 0 if sample is None else len(sample),
            "With a label": int(images.labelled.sum()),
        }
    else:
        numbers |= {
            "Rows in the table": len(
                set(images.row_cases.index[images.row_cases.isin(case_names(images.table))])
            )
        }
        numbers |= {"With a label": int(images.labelled.sum())}
    numbers |= {name: number for name, number in (("Set aside", aside), ("Other objects", objects)) if number}
    patients = f"{counts.patients:,}" if counts.patients else "Unknown"
    return Figures([("Patients", patients), *((label, f"{number:,}") for label, number in numbers.items())])


def offers(cases: Cases) -> list[str]:
    return [
        f"No column is used as the {part}. It might be {listing((repr(h) for h in headers), most=12, last='or')}."
        for part, headers in cases.candidates.items()
    ]


def details(images: Cases) -> list[Section]:
    outputs = output_columns(images.table)
    facts = [
        ["Patients told apart by", capitalised(images.patient_rule or "not given")],
        ["Attributes", capitalised(listing(map(spoken, attribute_columns(images.table)), most=30) or "none")],
        ["Model outputs", capitalised(listing(map(spoken, outputs), most=30) or "none")],
        *(
            [["System files and folders ignored", f"{images.system_files:,}"]]
            if images.unit == "image"
            else []
        ),
    ]
    blocks: list[Block] = [
        Table([], facts),
        Bullets([*images.by_case().merging, *images.notices, *offers(images)]),
    ]
    if images.parts:
        blocks.append(
            Table(
                ["Column", "Used as", "Why"],
                [[p.header, capitalised(spoken(p.part)), p.why] for p in images.parts],
            )
        )
    # An export has several such objects for each study, and they would hide the files that need a look.
    expected = images.skipped["kind"].isin([*SET_ASIDE, *OTHER_OBJECTS])
    if expected.any():
        reasons = images.skipped["reason"][expected].value_counts()
        blocks.append(Table(["Files", "Beside the images"], [[f"{n:,}", why] for why, n in reasons.items()]))
    if len(faulty := images.skipped[~expected]):
        blocks.append(Table(["Not used", "Why"], faulty[["file", "reason"]].values[:_MOST_LISTED].tolist()))
    if (more := len(faulty) - _MOST_LISTED) > 0:
        blocks.append(Text(f"And {more:,} more, which the export lists."))
    return [Section("", blocks)]


def items_table(cases: Cases) -> Table:
    rows = [
        [each.name, each.code, f"{each.reports:,}", ", ".join(each.values), capitalised(each.meaning)]
        for each in cases.report_items[:_MOST_LISTED]
    ]
    return Table(["Item", "Code", "Reports", "Values, such as", "Used as"], rows)


def label_changes(match: LabelMatch) -> list[Block]:
    contradicted = match.contradictions["case"].nunique()
    figures = {
        "Cases matched": match.cases,
        "Newly labelled": match.cases - match.unchanged - contradicted,
        "As before": match.unchanged,
        "Contradicted": contradicted,
        **({"Rows disagree": len(match.torn)} if match.torn else {}),
        "Rows not matched": len(match.unmatched) + len(match.ambiguous),
    }
    points = [
        f"The {count(match.rows, 'row')} of {match.table_name} were matched by the column '{match.key}'."
    ]
    if match.unmatched:
        points.append(f"No case was found for {listing(match.unmatched, most=20)}.")
    if match.ambiguous:
        points.append(
            f"Different cases of several sets are called {listing(match.ambiguous, most=20)}, so these get no label. "
            "Add the labels to one set, or give the table a column of patients."
        )
    if match.torn:
        points.append(
            f"The table's own rows disagree on {count(len(match.torn), 'case')}: {listing(match.torn, most=20)}. Any "
            "positive label counts there, or the highest grade. If that is wrong, correct the table first."
        )
    if match.without_label:
        points.append(
            f"{count(match.without_label, 'row')} that matched had no label, which changes nothing."
        )
    blocks: list[Block] = [
        Figures([(name, f"{number:,}") for name, number in figures.items()]),
        Bullets(points),
    ]
    if contradicted:
        rows = match.contradictions.head(_MOST_LISTED).astype("str").values.tolist()
        blocks += [
            Lead("These contradict an earlier label. The new one counts, and the earlier one stays stored."),
            Table(["Case", "Column", "Earlier", "Now"], rows),
        ]
    return blocks
