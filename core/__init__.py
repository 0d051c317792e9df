"""Shiftwatch's public interface. Names load on first use, so that light commands never import torch."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

# __init__.pyi is the one list of them, so type checkers see the same names.
_HOMES = {
    name.name: f".{line.module}"
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for name in line.names
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
