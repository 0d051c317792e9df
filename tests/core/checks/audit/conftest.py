import io

import pandas as pd
import pytest

from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import Audits
from shiftwatch.core.checks.audit.subjects import SetChoices, subject_of_set
from shiftwatch.core.checks.audit.worklist import worklist
from tests.core.surveillance.builders import month_of, stored


@pytest.fixture
def grading(opened, tmp_path):
    """Twenty cases for two graders."""
    field = stored(opened, tmp_path, month_of(1).drop(columns="label"), "Field")
    subject = subject_of_set(opened, SetChoices(field.id, claimed={"sensitivity": 0.1}))
    return Grading(audits := Audits(opened), audits.start(subject, 20, seed=0, graders=2))


@pytest.fixture
def sheet(grading):
    return pd.read_csv(io.BytesIO(worklist(grading, "first")))
