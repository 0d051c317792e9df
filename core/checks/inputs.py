"""Open what a request names."""

from ..store.models import Models
from ..store.run import Request
from ..store.sets import Sets
from ..store.workspace import Workspace
from .contract import Inputs


def inputs_of(workspace: Workspace, request: Request) -> Inputs:
    sets, models = Sets(workspace), Models(workspace)
    opened = {role: sets.open(sets.find(set_id)) for role, set_id in request.sets.items()}
    return Inputs(
        workspace, request, opened, models.load(models.find(request.model)) if request.model else None
    )
