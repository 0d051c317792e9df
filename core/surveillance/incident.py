"""Something that people report about a device in use. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass
from datetime import date

from ..store.actor import Right
from ..store.trail import Event

KINDS_OF_INCIDENT = ("complaint", "missed case", "false alert", "malfunction", "other")


@dataclass(frozen=True)
class Incident:
    id: str
    day: date
    kind: str
    description: str
    site: str
    who: str


class IncidentLogged(Event[Incident]):
    """Its subject is the plan's ID, a space and the incident's."""

    kind, right = "incident", Right.DECIDE
