"""A document as PDF/A. Users' text travels to Typst as JSON, so it is never read as markup."""

import base64
import json
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import typst

from ..files import SHIPPED
from .blocks import Banner, Beside, Block, Document, Gallery, Pictures, Section, Text
from .charts import Chart, Heatmap
from .fonts import FAMILIES, FOLDER, printable
from .print_charts import svg

_TEXT_WIDTH_INCHES = 6.7


def render_pdf(document: Document, created: datetime, anchor: str, pictures: Pictures | None = None) -> bytes:
    """Without `pictures`, galleries are left out, and so is a section that holds nothing else."""
    return typeset(laid_out(document, pictures), created, anchor)


def laid_out(document: Document, pictures: Pictures | None = None) -> dict[str, Any]:
    """Plain values, with each chart drawn."""
    sections = [laid_out_section(section, pictures) for section in document.sections]
    return {
        "title": document.title,
        "subtitle": document.subtitle,
        "footer": document.footer,
        "sections": [section for section in sections if section["blocks"]],
    }


def laid_out_section(section: Section, pictures: Pictures | None = None) -> dict[str, Any]:
    blocks = [drawn for block in section.blocks if (drawn := _plain(block, _TEXT_WIDTH_INCHES, pictures))]
    return {"title": section.title, "blocks": blocks}


def typeset(pages: dict[str, Any], created: datetime, anchor: str) -> bytes:
    content = pages | {"footer": f"{pages['footer']}\n{anchor}", "fonts": FAMILIES}
    return typst.compile(
        str(SHIPPED / "report.typ"),
        font_paths=[str(FOLDER)],
        ignore_system_fonts=True,
        sys_inputs={"document": json.dumps(_made_printable(content))},
        pdf_standards=["a-2a"],
        timestamp=created.replace(tzinfo=UTC, microsecond=0),
    )


def _plain(block: Block, width: float, pictures: Pictures | None) -> dict[str, Any] | None:
    if isinstance(block, Beside) and isinstance(block.right, Gallery) and not pictures:
        return _plain(block.left, width, pictures)
    if isinstance(block, Beside):
        halves = [
            half for side in (block.left, block.right) if (half := _plain(side, width / 2 - 0.1, pictures))
        ]
        return {"type": "Beside", "halves": halves} if halves else None
    if isinstance(block, Text) and block.explains == "pictures" and not pictures:
        return None
    if isinstance(block, Banner):
        return {"type": "Banner", **asdict(block), "word": block.level.word if block.level else ""}
    if isinstance(block, Chart | Heatmap):
        return {"type": "Chart", "title": block.title, "caption": block.caption, "svg": svg(block, width)}
    if isinstance(block, Gallery):
        items = [
            {"svg": _wrapped(found.jpeg), "caption": "\n".join(filter(None, [view.caption, found.file]))}
            for view in block.views
            if pictures and (found := pictures(view))
        ]
        columns = block.columns(narrow=width < _TEXT_WIDTH_INCHES)
        gallery = {"type": "Gallery", "title": block.title, "items": items, "columns": columns}
        return gallery if items else None
    return {"type": type(block).__name__, **asdict(block)}


def _wrapped(jpeg: bytes) -> str:
    """JSON carries text, and Typst reads an SVG from text."""
    image = f'<image width="1" height="1" href="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">{image}</svg>'


def _made_printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "svg" else _made_printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_made_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value
