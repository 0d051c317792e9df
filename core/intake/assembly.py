"""From what was read, and the user's answers about it, to the cases of a set."""

from ..cases.cases import Cases
from .images import assemble_images
from .results import assemble_results
from .source import Reading, Source
from .studies import assemble_studies


def assemble(source: Source, reading: Reading) -> Cases:
    if source.by_study:
        return assemble_studies(source, reading)
    return assemble_images(source, reading) if source.has_images else assemble_results(source, reading)
