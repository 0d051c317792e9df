import http.client
import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.builders import folder_of, shiftwatch
from tests.provider import Provider, new_key

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def ask(server, path="/", source="127.0.0.1", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20, source_address=(source, 0))
    connection.request(
        "GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
    response = connection.getresponse()
    connection.close()
    return response


def rename_a_set(reviewer):
    reviewer.click("Rename or delete")
    reviewer.type("New name", "Renamed")
    reviewer.press("Rename")
    expect(reviewer.page.get_by_role("combobox", name="Set", exact=True)).to_have_value("Renamed")


def test_by_default_only_this_machine_and_this_site_are_served(server):
    server.start()
    assert "default-src 'self'" in ask(server).headers["Content-Security-Policy"]
    assert ask(server, "/_stcore/stream", Origin=server.url, **SOCKET).status == 101
    for path in ("/", "/media/x.jpg", "/history"):
        assert ask(server, path, Host="rebound.invalid").status == 403
    assert ask(server, "/_stcore/stream", Origin="http://other.invalid", **SOCKET).status == 403
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))


def test_another_address_needs_the_token_for_pages_socket_and_media(server, visit, workspace, tmp_path):
    shiftwatch("add", folder_of(tmp_path / "a", 2))
    reviewer = visit(server.start("--address", "0.0.0.0").url + "/data")
    for token, expected in (
        ("wrong", "not this server's access token"),
        ((workspace / "access.token").read_text(), "Images used"),
    ):
        reviewer.page.get_by_label("Access token").fill(token)
        reviewer.page.get_by_role("button", name="Sign in").click()
        reviewer.sees(expected)
    media = urlsplit(reviewer.page.locator("img[src*='/media/']").last.get_attribute("src")).path
    assert [ask(server, path).status for path in ("/", "/history", media)] == [401] * 3
    assert ask(server, "/_stcore/stream", **SOCKET).status == 403
    assert ask(server, media, Authorization=f"Bearer {token}").status == 200 and token not in server.log()
    reviewer.click("Folder on the server")
    reviewer.sees("allows no folders")


def test_openid_connect_names_the_user_in_the_trail(server, visit, opened, tmp_path):
    shiftwatch("add", folder_of(tmp_path / "a", 2))
    provider = Provider()
    settings = {"OIDC_ISSUER": provider.url, "OIDC_CLIENT_ID": "id", "OIDC_CLIENT_SECRET": "secret"}
    settings |= {"URL": server.url, "USERS": "*@example.org"}
    server.start(**{f"SHIFTWATCH_{name}": value for name, value in settings.items()})
    assert (
        ask(server, "/media/x.jpg").status == 401 and ask(server, "/_stcore/stream", **SOCKET).status == 403
    )
    for user, key, expected in (
        ("outsider@example.com", provider.published_key, "not among this server's users"),
        ("reviewer@example.org", new_key(), "Signing in did not work"),
        ("reviewer@example.org", provider.published_key, "Images used"),
    ):
        provider.user, provider.signing_key = user, key
        reviewer = visit(f"{server.url}/data")
        reviewer.sees(expected)
    provider.shutdown()
    rename_a_set(reviewer)
    assert opened.trail()[-1].who == "reviewer@example.org"


def test_only_the_named_proxy_may_name_a_user(server):
    server.start(
        SHIFTWATCH_PROXY="127.0.0.2", SHIFTWATCH_USER_HEADER="X-User", SHIFTWATCH_HOSTS="watch.invalid"
    )
    assert ask(server, source="127.0.0.2", X_User="reviewer", Host="watch.invalid").status == 200
    assert ask(server, source="127.0.0.2").status == 403
    assert ask(server, X_User="reviewer", X_Forwarded_For="127.0.0.2").status == 403
