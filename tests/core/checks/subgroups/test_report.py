from tests.builders import shiftwatch
from tests.core.surveillance.builders import month_of


def test_the_command_prints_figures_and_names_each_groups_set_and_whose_scores(tmp_path):
    for month in (0, 1):
        table = month_of(month, 900, sensitivity=1, sites=list("ABCDE"))
        table.assign(score=table.score.mask(table.site == "A", 0.01)).to_csv(
            tmp_path / f"{month}.csv", index=False
        )
    printed = shiftwatch("subgroups", "0.csv", "1.csv", "--by=site", "--threshold=0.125", cwd=tmp_path).stdout
    assert "site 'A' in the reference set" in printed and "site 'A' in the deployment set" in printed
    assert "0.125 or more" in printed and "Site: E" in printed and "Each dot" not in printed
    assert "The scores or decisions are those in the data." in printed
