import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..environment import setting
from ..version import VERSION

_APP = Path(__file__).resolve().parents[2] / "app.py"


def dashboard(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The dashboard's port.")] = 8501,
    address: Annotated[
        str, typer.Option(help="Any address but loopback needs the access token.")
    ] = "127.0.0.1",
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Post-market surveillance for medical imaging AI. Without a command, opens the dashboard."""
    if version:
        print(VERSION)
        raise typer.Exit
    if context.invoked_subcommand:
        return
    from streamlit.web.cli import main as streamlit

    from ..access.settings import access_for
    from ..home import Home
    from ..surveillance.notices.destinations import check_addresses

    check_addresses()
    if access_for(home := Home.at(), address).token and not setting("TOKEN"):
        print(
            f"The dashboard asks for the access token, which is in {home / 'access.token'}", file=sys.stderr
        )
    # Else uvicorn would take the client's address from a header, and a trusted proxy could not be told.
    os.environ["FORWARDED_ALLOW_IPS"] = ""
    # In this process, so that ending the command ends the server on every system.
    streamlit.main(["run", str(_APP), f"--server.port={port}", f"--server.address={address}"], "streamlit")
