"""What a set of attention maps says."""

from ...render.blocks import Banner, Gallery, Section, Text, side_by_side
from .result import CAM_METHODS, AttentionResult

READING = (
    "Yellow marks the regions that count most for the class named under each image, and purple the least. "
    "Each map has its own scale. A map is a lead to follow, not a proof of what the network relies on."
)


def banner(result: AttentionResult) -> Banner:
    return Banner(None, result.subject, READING)


def sections(result: AttentionResult) -> list[Section]:
    galleries = [Gallery(title, views) for title, views in result.rows.items()]
    method = (
        f"{CAM_METHODS[result.method]}, at the network's last layer that still has places in the image. The maps "
        "lie on patients' images, so a PDF shows them only if images are included."
    )
    return [
        Section("", galleries if result.stacked else side_by_side(galleries)),
        Section("Method", [Text(method)], technical=True),
    ]
