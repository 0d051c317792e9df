import subprocess
import sys

from shiftwatch.core import open_images, shift_test
from shiftwatch.core.networks.hardware import on_gpu
from tests.builders import folder_of


def import_without(packages, statement):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    subprocess.run([sys.executable, "-c", f"{blocked}\n{statement}"], check=True)


def test_compute_modules_import_without_the_dashboard_or_the_database():
    every_module = """
from importlib import import_module
from pathlib import Path

from shiftwatch import core
from shiftwatch.core import *

top = Path(core.__file__).parent
paths = [path for part in ("cases", "intake", "networks", "stats", "checks") for path in top.glob(f"{part}/**/*.py")]
names = {".".join(path.relative_to(top).with_suffix("").parts) for path in paths}
assert len(names) > 100
with_records = "runner inputs triage.run triage.decisions versions.run versions.audit "
with_records += "audit.assignments audit.stored audit.subjects audit.grading audit.worklist audit.run"
for name in names - {f"checks.{name}" for name in with_records.split()}:
    import_module(f"shiftwatch.core.{name}")
"""
    import_without(["streamlit", "duckdb"], every_module)


def test_the_public_names_need_no_library_for_pdfs_dicom_or_clusters():
    import_without(["typst", "pydicom", "distributed"], "from shiftwatch.core import *")


def test_descriptions_options_and_results_of_checks_import_without_torch():
    import_without(["torch"], "from shiftwatch.core.checks.catalogue import CHECKS")


def test_a_shift_test_on_cached_features_needs_no_torch(tmp_path):
    folders = [str(folder_of(tmp_path / f"{seed}", 8, level=100 + 80 * seed, seed=seed)) for seed in range(2)]
    expected = shift_test(*map(open_images, folders), effort="quick").pvalue
    statement = f"assert shift_test(*map(open_images, {folders})).pvalue == {expected} <= 0.05"
    import_without(
        [] if on_gpu() else ["torch"], f"from shiftwatch.core import open_images, shift_test\n{statement}"
    )
