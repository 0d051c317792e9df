"""The one place that reads settings from the environment. docs/deployment.md explains each."""

import ipaddress
import os
from typing import Literal

Name = Literal[
    "HOME", "WEIGHTS", "MEDMNIST_URL", "CLUSTER", "HOSTS", "ROOTS", "TOKEN", "PROXY", "USER_HEADER", "URL", "USERS",
    "OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "OIDC_EMAILS_VERIFIED",
    "PACS_URL", "PACS_TOKEN", "PACS_USER", "PACS_PASSWORD", "PACS_CA", "PACS_TIMEOUT",
    "SIGN_IN_HOURS", "SIGN_OUT_URL", "NOTICES",
]  # fmt: skip


def setting(name: Name) -> str:
    """The value of SHIFTWATCH_<name>; empty if it is not set."""
    return os.environ.get(f"SHIFTWATCH_{name}", "")


def is_loopback(host: str) -> bool:
    """Whether a host that a setting names is this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
