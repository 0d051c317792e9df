import pandas as pd
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.files import now
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.labels import import_labels, preview_labels
from shiftwatch.core.store.set_revisions import replace_table, revised_since
from tests.core.surveillance.builders import month_of, stored

MONTH = month_of(1, 12)


@pytest.fixture
def results(opened, tmp_path):
    return stored(opened, tmp_path, MONTH.drop(columns="label"))


def preview(sets, results, table):
    return preview_labels(sets, [results], source_of_tables(sets.home, [table]), {})


def test_a_later_table_outranks_earlier_labels_and_earlier_results_are_stale(sets, results):
    start = now()
    sets.rename(results, "Renamed")
    assert not revised_since(sets, results, start)
    import_labels(sets, preview(sets, results, MONTH[["case"]].assign(label="yes")))
    assert revised_since(sets, results, start) and not revised_since(sets, results, now())
    replace_table(sets, results, source_of_tables(sets.home, [MONTH.assign(label=["no", ""] * 6)]), Reading())
    assert sets.open(sets.find(results.id)).table["label"].tolist() == ["no", "yes"] * 6
    with pytest.raises(InputError, match="add them as labels"):
        replace_table(sets, results, source_of_tables(sets.home, [MONTH[["case", "label"]]]), Reading())


def test_rows_that_disagree_are_named_and_another_months_numbers_match_nothing(sets, results):
    labels = MONTH[["case", "date", "label"]]
    assert preview(sets, results, pd.concat([labels, labels[:2].assign(label="no")])).torn == [MONTH.case[0]]
    with pytest.raises(InputError, match="another patient or date"):
        preview(sets, results, labels.assign(date="2025-03-20"))
