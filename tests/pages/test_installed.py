"""Shiftwatch outside its checkout. Dependencies are borrowed from this environment, to spare gigabytes."""

import ast
import re
import shutil
import site
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shiftwatch import core
from tests.builders import folder_of, pdf_text

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PIP = (sys.executable, "-m", "pip")
PRODUCT = ("app.py", "core/**/*.py", "pages/**/*.py")


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def files_in(folder):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(autouse=True)
def only_the_installed_copy(monkeypatch):
    for name in ("PYTHONPATH", "MYPYPATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def install(tmp_path):
    """Gives a new environment that holds Shiftwatch alone, and its site-packages."""

    def installing(source):
        copy, environment = tmp_path / "source", tmp_path / "environment"
        shutil.copytree(
            ROOT, copy, ignore=shutil.ignore_patterns(".venv", ".git", "*_cache", "*.egg-info", "build")
        )
        (copy / "core" / "unlisted").mkdir()
        (copy / "core" / "unlisted" / "__init__.py").touch()
        shipped = {f for f in files_in(copy) if re.match(r"(core|pages|data|\.streamlit)/|app\.py", f)}
        if source == "wheel":
            run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy)
        else:
            author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
            for step in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
                run("git", *step, cwd=copy)
        run(sys.executable, "-m", "venv", "--without-pip", environment)
        target = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{copy}"
        run(*PIP, "--python", environment / "bin" / "python", "install", "--no-deps", target)
        shutil.rmtree(copy)
        packages = next(environment.glob("lib/*/site-packages"))
        assert [entry.name for entry in packages.iterdir() if entry.suffix != ".dist-info"] == ["shiftwatch"]
        assert files_in(packages / "shiftwatch") == shipped
        return environment, packages

    return installing


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_the_dashboard_and_writes_a_pdf(source, install, server, visit, tmp_path):
    environment, packages = install(source)
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    for namesake in ("core", "pages", "streamlit"):  # The working folder may hold a user's own code.
        (tmp_path / namesake).mkdir()
        (tmp_path / namesake / "__init__.py").write_text("raise SystemExit('Not ours')")

    command = environment / "bin" / "shiftwatch"
    sets = folder_of(tmp_path / "a", 8), folder_of(tmp_path / "b", 8, level=220, seed=1)
    run(command, "test", *sets, "--pdf", "a.pdf", cwd=tmp_path)
    assert "Shift detected" in pdf_text(tmp_path / "a.pdf")
    reviewer = visit(server.start(command=command).url + "/history")
    reviewer.sees("b against a")
    assert not reviewer.page.get_by_text("Deploy", exact=True).count()

    server.kill()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def test_a_type_checker_sees_the_public_interface_of_the_wheel(install, tmp_path):
    environment, _ = install("wheel")
    program = [
        "from shiftwatch import core",
        "images = core.open_images('a')",
        "pvalue: float = core.shift_test(images, images, alpha=0.01).pvalue",
        "core.shift_test(images, images, alpha='low')",
        "core.shift_test(images, images, permutation=99)",
        "core.shift_test(images, images).p_value",
        *(f"reveal_type(core.{name})" for name in core.__all__),
    ]
    (tmp_path / "program.py").write_text("\n".join(program))
    mypy = [sys.executable, "-m", "mypy", "--python-executable", environment / "bin" / "python", "program.py"]
    said = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = re.findall(r":(\d+): error: .*\[(.+)\]", said)
    assert errors == [("4", "arg-type"), ("5", "call-arg"), ("6", "attr-defined")], said
    assert said.count('Revealed type is "def (') == len(core.__all__), said


def requirements(*extras):
    lines = PROJECT["dependencies"] + [line for e in extras for line in PROJECT["optional-dependencies"][e]]
    return {canonicalize_name(each.name): each.specifier for each in map(Requirement, lines)}


def pins(lock):
    return dict(re.findall(r"^(\S+)==(\S+)", (ROOT / lock).read_text(), re.MULTILINE))


def test_the_locks_agree_with_the_ranges_and_with_each_other():
    product, development = pins("requirements.txt"), pins("requirements-dev.txt")
    for locked, wanted in ((product, requirements()), (development, requirements("cluster", "dev"))):
        wanted.pop("shiftwatch", None)
        stale = [
            name for name, allowed in wanted.items() if name not in locked or locked[name] not in allowed
        ]
        assert not stale, "Run make lock."
    assert product.items() <= development.items(), "Run make lock."


@pytest.mark.parametrize(
    ("patterns", "extras"), [(PRODUCT, ["cluster"]), (["tests/**/*.py"], ["cluster", "dev"])]
)
def test_every_imported_package_is_declared(patterns, extras):
    trees = [ast.parse(path.read_bytes()) for pattern in patterns for path in ROOT.glob(pattern)]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    outside = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    providers = packages_distributions()
    declared = {*requirements(*extras), "distributed"}  # As dask[distributed].
    assert not [
        name
        for name in outside - {"shiftwatch", "tests", "benchmarks"}
        if declared.isdisjoint(map(canonicalize_name, providers.get(name, [])))
    ]
