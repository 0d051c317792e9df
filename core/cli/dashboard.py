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
    from ..access.settings import access_for
    from ..home import Home

    if access_for(home := Home.at(), address).token and not setting("TOKEN"):
        print(
            f"The dashboard asks for the access token, which is in {home / 'access.token'}", file=sys.stderr
        )
    sys.stderr.flush()
    # Else uvicorn would take the client's address from a header, and a trusted proxy could not be told.
    os.environ["FORWARDED_ALLOW_IPS"] = ""
    # -P keeps the working folder, which may have a core or pages of its own, off the import path.
    streamlit = [sys.executable, "-P", "-m", "streamlit", "run", str(_APP)]
    os.execv(sys.executable, [*streamlit, f"--server.port={port}", f"--server.address={address}"])
