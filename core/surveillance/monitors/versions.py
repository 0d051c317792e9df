"""Does a version of the device run that the plan does not name? One case is enough, so this spends no budget."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...cases.values import MISSING
from ...verdicts import Level
from ...wording import count, group_key, group_name, listing
from .contract import Watched
from .signal import RESULTS, Signal
from .timeline import REFERENCE, Timeline

VERSION = "version"
_LOOKS_LIKE_ONE = re.compile(r"v?\d{1,3}(\.\d{1,3}){0,3}(-?(alpha|beta|rc|[a-z])\d{0,2})?")


def version_key(version: object) -> str:
    """'v1.0', '1.0' and a spreadsheet's '1' are one version."""
    return re.sub(r"^v(ersion)?[ .]?(?=\d)|(\.0)+$", "", group_key(group_name(version)))


def _versions(timeline: Timeline) -> list[pd.Series]:
    """For each set, the number of cases of each version."""
    counts = [table.get(VERSION, pd.Series()).value_counts() for table in timeline.tables]
    return [each[[group_key(name) not in MISSING for name in each.index]] for each in counts]


def version_signals(watched: Watched) -> Iterator[Signal]:
    timeline, terms = watched.timeline, watched.timeline.terms
    versions = timeline.once(_versions)
    seen = {each.number: found.index for each, found in zip(timeline.sets, versions, strict=True)}
    named = [*filter(None, [terms.device.model_version]), *terms.other_versions, *seen.get(REFERENCE, ())]
    named = named or next(([found.idxmax()] for found in versions if len(found)), [])
    known = set(map(version_key, named))
    for version, cases in versions[watched.position].items():
        if version_key(version) in known:
            continue
        rows = timeline.rows(watched.position)
        own = (timeline.tables[watched.position][VERSION] == version).to_numpy()
        public = _LOOKS_LIKE_ONE.fullmatch(group_key(version)) or len(set(timeline.patient[rows][own])) >= 5
        topic = f"{VERSION} {version_key(version)}" if public else VERSION
        if watched.accepted(RESULTS, topic, ""):
            continue
        sites = [timeline.sites[scope] for scope in np.unique(timeline.site[rows][own]) if scope]
        message = (
            f"In '{watched.batch.name}', {count(int(cases), 'case')}{f' at {listing(sites)}' if sites else ''} came "
            f"from {f'version {version}' if public else 'another version'}. The plan expects "
            f"{listing(dict.fromkeys(map(str, filter(_is_printable, named))), last='or') or 'that of its reference'}."
        )
        signal = Signal(RESULTS, Level.ALARM, "A version that the plan does not name", message, topic=topic)
        earlier = [i for i in watched.since_restart(RESULTS, topic, "")[:-1] if version in versions[i].index]
        span = [*earlier, watched.position]
        yield watched.about(signal, 0, span)
        for scope in watched.scopes[1:]:
            if here := int((timeline.site[rows][own] == scope).sum()):
                yield watched.about(
                    replace(signal, message=f"It gave {count(here, 'case')} there."), scope, span
                )


def _is_printable(version: object) -> bool:
    return bool(_LOOKS_LIKE_ONE.fullmatch(group_key(version)))
