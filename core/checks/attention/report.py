"""What a set of attention maps says."""

from ...render.blocks import Banner, Gallery, Section, Text, side_by_side
from ...wording import count
from .result import CAM_METHODS, AttentionResult

READING = (
    "Yellow marks the regions that count most for the class named under each image, and purple the least. "
    "Each map has its own scale. A map is a lead to follow, not a proof of what the network relies on."
)


def banner(result: AttentionResult) -> Banner:
    text = (
        f"Maps were made of {count(sum(map(len, result.rows.values())), 'image')}. They lie on patients' images, so "
        "a PDF holds them only if images are put in it."
    )
    return Banner(None, result.subject, text)


def sections(result: AttentionResult) -> list[Section]:
    galleries = [Gallery(title, views) for title, views in result.rows.items()]
    method = f"{CAM_METHODS[result.method]}, at the network's last layer that still has places in the image."
    return [
        Section(
            "",
            [Text(READING, explains="pictures"), *(galleries if result.stacked else side_by_side(galleries))],
        ),
        Section("Method", [Text(method)], technical=True),
    ]
