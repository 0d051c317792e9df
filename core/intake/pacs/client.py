"""The three DICOMweb requests that a pull makes, tried again where a fault may pass.

No error quotes the library's, which holds a study's UID in its address.
"""

import logging
import re
import threading
import time
from collections.abc import Callable
from datetime import date, timedelta
from http import HTTPStatus
from typing import Any, NamedTuple

import pydicom
import requests
from dicomweb_client import DICOMwebClient

from ...errors import InputError, TemporaryError
from .query import Query
from .server import Server

PAGE = 500
_PAUSES = (0.5, 2, 6)
_LATEST_ANSWER = timedelta(7)
_OF_NO_SCANNER = {"SR", "OT", "SC", "DOC", "KO", "PR", "SEG"}
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_UID, _DAY, _ACCESSION = "0020000D", "00080020", "00080050"
_MODALITIES, _DESCRIPTION, _OBJECTS = "00080061", "00081030", "00201208"

# It logs a server's warnings, which may quote a header.
logging.getLogger("dicomweb_client").disabled = logging.getLogger("dicomweb_client.web").disabled = True

type Json = dict[str, Any]


class Study(NamedTuple):
    """As the PACS lists it. This is never stored."""

    uid: str
    accession: str
    day: str
    modalities: list[str]
    description: str
    objects: int | None
    """How many it holds, if the server says."""


class UndeliveredError(TemporaryError):
    """The PACS failed to answer one request. Others may succeed."""


class _Refused(Exception):
    """A status that trying again will not change."""


def values_of(found: Json, tag: str) -> list[Any]:
    return [each for each in (found.get(tag) or {}).get("Value") or () if each is not None]


def first_of(found: Json, tag: str) -> str:
    return str(next(iter(values_of(found, tag)), ""))


def _study(listed: Json) -> Study:
    return Study(
        values_of(listed, _UID)[0],
        first_of(listed, _ACCESSION),
        re.sub(r"\D", "", first_of(listed, _DAY)),
        re.findall(r"\w+", " ".join(map(str, values_of(listed, _MODALITIES)))),
        first_of(listed, _DESCRIPTION),
        int(objects) if (objects := first_of(listed, _OBJECTS)).isdecimal() else None,
    )


class Pacs:
    """Safe to share between threads."""

    def __init__(self, server: Server) -> None:
        self.server, self._own = server, threading.local()

    @property
    def _client(self) -> DICOMwebClient:
        if not hasattr(self._own, "client"):
            self._own.client = _client_for(self.server)
        return self._own.client

    def studies(self, query: Query) -> list[Study]:
        """Each once. A server may ignore a condition or match it in one case only, so each is checked here."""
        first, last, found = query.since, query.last_day, dict[str, Study]()
        for modality in query.modalities or [""]:
            found |= self._search(first, last, {"ModalitiesInStudy": modality} if modality else {})
        return sorted(
            (
                study
                for study in found.values()
                if f"{first:%Y%m%d}" <= (study.day or f"{first:%Y%m%d}") <= f"{last:%Y%m%d}"
                and query.takes_modality(study.modalities)
                and query.takes_description(study.description)
            ),
            key=lambda study: (study.day, study.uid),
        )

    def studies_of_reports(self, query: Query) -> list[Study]:
        """Those with no image from a scanner, up to a week later. A device may open one for each answer."""
        found = self._search(query.since, query.last_day + _LATEST_ANSWER, {"ModalitiesInStudy": "SR"})
        return [
            each
            for each in found.values()
            if "SR" in each.modalities and {*each.modalities} <= _OF_NO_SCANNER
        ]

    def _search(self, first: date, last: date, filters: dict[str, str]) -> dict[str, Study]:
        found, is_whole = self._pages(first, last, filters)
        if is_whole:
            return found
        # It ignores the offset and may cap its replies, so each day is asked for on its own.
        days = [
            self._pages(day, day, filters)[0]
            for day in (first + timedelta(n) for n in range((last - first).days + 1))
        ]
        every = {uid: study for day in days for uid, study in day.items()}
        cap = len(found) if len(every) > len(found) else PAGE
        if any(len(day) >= cap for day in days):
            raise InputError(
                f"The PACS at {self.server.host} lists at most {cap:,} studies of a day, and does not give the rest. "
                "Raise its limit on search results, or ask for fewer modalities."
            )
        return every

    def _pages(self, first: date, last: date, filters: dict[str, str]) -> tuple[dict[str, Study], bool]:
        """Up to an empty page, since a server may send fewer than asked. False if it repeats itself instead."""
        found, offset = dict[str, Study](), 0
        filters = filters | {"StudyDate": f"{first:%Y%m%d}-{last:%Y%m%d}"}

        def page() -> dict[str, Study]:
            fields = [_MODALITIES, _DESCRIPTION, _OBJECTS]
            listed = self._client.search_for_studies(
                limit=PAGE, offset=offset, fields=fields, search_filters=filters
            )
            return {study.uid: study for study in map(_study, listed)}

        while listed := self._asked("a search", page):
            if listed.keys() <= found.keys():
                return found, False
            found, offset = found | listed, offset + len(listed)
        return found, True

    def headers(self, study: str) -> list[Json]:
        return self._of_a_study("a study's headers", lambda: self._client.retrieve_study_metadata(study))

    def instance(self, study: str, series: str, uid: str) -> pydicom.Dataset:
        def retrieve() -> pydicom.Dataset:
            # As it is stored: a server that transcodes would change the pixels, which a shift test sees.
            found = self._client.retrieve_instance(
                study, series, uid, media_types=(("application/dicom", "*"),)
            )
            if found.get("SOPInstanceUID") != uid:
                raise ValueError("another object came")
            return found

        return self._of_a_study("an image or a report", retrieve)

    def _of_a_study[Answer](self, what: str, ask: Callable[[], Answer]) -> Answer:
        try:
            return self._tried(what, ask)
        except _Refused as refusal:
            raise UndeliveredError(f"The PACS at {self.server.host} answered {refusal} for {what}.") from None

    def _asked[Answer](self, what: str, ask: Callable[[], Answer]) -> Answer:
        try:
            return self._tried(what, ask)
        except _Refused as refusal:
            raise InputError(
                f"The PACS at {self.server.host} answered {refusal} to {what}. Check that SHIFTWATCH_PACS_URL is its "
                "DICOMweb address, the one that /studies follows, and that the account may search."
            ) from None

    def _tried[Answer](self, what: str, ask: Callable[[], Answer]) -> Answer:
        for pause in (*_PAUSES, None):
            try:
                return ask()
            except Exception as error:  # A broken reply fails in requests, in pydicom or in between.
                cause = self._passing_cause(error)
            if pause:
                time.sleep(pause)
        raise UndeliveredError(
            f"The PACS at {self.server.host} {cause} when asked for {what}, {len(_PAUSES) + 1} times."
        )

    def _passing_cause(self, error: Exception) -> str:
        """Raises for a fault that will not pass."""
        if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE" in str(error).upper():
            raise InputError(
                f"The certificate of {self.server.host} is not trusted, or is for another name. Set "
                "SHIFTWATCH_PACS_CA to the file of the authority that issued it."
            ) from None
        if isinstance(error, requests.TooManyRedirects):
            raise _Refused("with a redirect, which is never followed,") from None
        if isinstance(error, requests.HTTPError) and error.response is not None:
            if (status := error.response.status_code) == HTTPStatus.UNAUTHORIZED:
                raise InputError(
                    f"The PACS at {self.server.host} refused the sign-in. Check SHIFTWATCH_PACS_TOKEN, which may have "
                    "expired, or SHIFTWATCH_PACS_USER and SHIFTWATCH_PACS_PASSWORD."
                ) from None
            if status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING:
                raise _Refused(f"with status {status}") from None
            return f"failed with status {status}"
        if isinstance(error, requests.Timeout) or "timed out" in str(error):
            return f"was silent for {self.server.timeout:g} seconds"
        if isinstance(error, requests.ConnectionError):
            return "could not be reached"
        return "sent a reply that is cut short or is no DICOMweb"


def _client_for(server: Server) -> DICOMwebClient:
    session = requests.Session()
    # Only the named server is spoken to: no proxy or password from elsewhere, and no redirect.
    session.trust_env, session.max_redirects, session.verify = False, 0, server.authority or True
    if server.token:
        session.headers["Authorization"] = f"Bearer {server.token}"
    elif server.user:
        session.auth = requests.auth.HTTPBasicAuth(server.user.encode(), server.password.encode())
    client = DICOMwebClient(
        server.url, session, callback=_check_whole, permissive_uid=True, timeout=server.timeout
    )
    client.host = server.host  # It sends this as the Host header, and leaves out the port.
    client.set_http_retry_params(retry=False)
    return client


def _check_whole(response: requests.Response, **_: Any) -> None:
    """The library takes a reply that breaks off between two parts, or within one, for complete."""
    is_multipart = response.ok and response.headers.get("Content-Type", "").lower().startswith("multipart/")
    if is_multipart and not response.content[-64:].rstrip().endswith(b"--"):
        raise ValueError("the reply is cut short")
