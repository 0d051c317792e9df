"""Whom OpenID Connect admits, and under which name. The provider is the tests' own, on loopback."""

import httpx2
import pytest
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from shiftwatch.core import InputError
from shiftwatch.core.access.guard import Guard, guest_of
from shiftwatch.core.access.settings import access_for
from shiftwatch.core.home import Home
from tests.provider import Provider

URL = "http://127.0.0.1"


EMAIL = "reviewer@example.org"


VERIFIED = {"email": EMAIL, "email_verified": True}


async def say_who(scope, receive, send):
    await PlainTextResponse(guest_of(Headers(scope=scope)).name)(scope, receive, send)


@pytest.fixture(scope="module")
def provider():
    yield (running := Provider())
    running.shutdown()


@pytest.fixture
def sign_in(provider, monkeypatch):
    def sign_in(claims, user_info=None, **settings):
        """The name that the dashboard is given, or None after a refusal."""
        provider.claims, provider.user_info = claims, user_info
        usual = {"OIDC_ISSUER": provider.url, "OIDC_CLIENT_ID": "id", "OIDC_CLIENT_SECRET": "secret"}
        for name, value in (usual | {"URL": URL, "USERS": "*@example.org"} | settings).items():
            monkeypatch.setenv(f"SHIFTWATCH_{name}", value)
        browser = TestClient(
            Guard(say_who, Home.at(), access_for(Home.at(), "127.0.0.1")), URL, follow_redirects=False
        )
        at_provider = browser.get("/", headers={"Accept": "text/html"}).headers["Location"]
        answer = browser.get(httpx2.get(at_provider).headers["Location"])
        page = browser.get("/")
        assert (answer.status_code, page.status_code) in ((303, 200), (403, 401))
        return page.text if page.is_success else None

    return sign_in


@pytest.mark.parametrize(
    ("verified", "by_default", "on_the_operators_word"),
    [
        ({"email_verified": True}, EMAIL, EMAIL),
        ({"email_verified": "true"}, EMAIL, EMAIL),
        ({}, None, EMAIL),
        ({"email_verified": "false"}, None, None),
        ({"email_verified": False}, None, None),
    ],
)
def test_an_address_admits_only_if_someone_vouches_for_it(
    sign_in, verified, by_default, on_the_operators_word
):
    assert sign_in({"email": EMAIL} | verified) == by_default
    assert sign_in({"email": EMAIL} | verified, OIDC_EMAILS_VERIFIED="true") == on_the_operators_word


def test_user_info_is_asked_and_must_speak_of_the_same_subject(sign_in):
    assert sign_in({"sub": "1"}, {"sub": "1"} | VERIFIED) == EMAIL
    assert sign_in({"email": EMAIL}, {"sub": "1"} | VERIFIED) == EMAIL
    assert sign_in({"sub": "1"}, {"sub": "2"} | VERIFIED) is None
    assert sign_in({"sub": "1"}, VERIFIED) is None
    assert sign_in({"sub": "1"}, {"sub": "1", "email": EMAIL}) is None
    assert sign_in({"email": EMAIL}, {"sub": "1", "email": "own@example.com", "email_verified": True}) is None


def test_a_subject_is_admitted_as_a_subject_only(sign_in, provider):
    assert sign_in({"sub": EMAIL}) is None and sign_in({"sub": EMAIL}, USERS=EMAIL) is None
    for users in ("Ab1", "sub:Ab*", "*"):
        assert sign_in({"sub": "Ab1", "email": EMAIL}, USERS=users) == f"subject Ab1 at {provider.url}"
    assert sign_in({"sub": "ab1"}, USERS="Ab1, sub:Ab1") is None
    assert sign_in(VERIFIED, USERS="other@example.com, Reviewer@Example.org") == EMAIL


def test_a_name_follows_the_subject_and_not_the_address(sign_in, provider):
    assert sign_in(VERIFIED) == EMAIL
    assert sign_in(VERIFIED | {"email": "married@example.org"}) == EMAIL
    assert sign_in(VERIFIED | {"sub": "2"}) == f"{EMAIL} (subject 2 at {provider.url})"


def test_the_operators_word_must_be_clear(sign_in, monkeypatch):
    sign_in(VERIFIED)
    monkeypatch.setenv("SHIFTWATCH_OIDC_EMAILS_VERIFIED", "maybe")
    with pytest.raises(InputError, match="must be true or false"):
        access_for(Home.at(), "127.0.0.1")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_proxys_name_arrives_as_it_is_spelled(monkeypatch, encoding):
    for name, value in {"PROXY": "testclient", "USER_HEADER": "X-User", "HOSTS": "watch.invalid"}.items():
        monkeypatch.setenv(f"SHIFTWATCH_{name}", value)
    guard = Guard(say_who, Home.at(), access_for(Home.at(), "127.0.0.1"))

    async def as_a_server_passes_it(scope, receive, send):
        await guard(
            scope | {"headers": [*scope["headers"], (b"x-user", "José Müller".encode(encoding))]},
            receive,
            send,
        )

    assert TestClient(as_a_server_passes_it, URL).get("/").text == "José Müller"
