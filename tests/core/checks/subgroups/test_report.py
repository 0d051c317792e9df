from tests.builders import shiftwatch
from tests.core.surveillance.builders import month_of


def test_the_command_prints_figures_and_names_each_groups_set_and_whose_scores(tmp_path):
    month_of(0, 900, sensitivity=1).to_csv(tmp_path / "usual.csv", index=False)
    field = month_of(1, 900, sensitivity=1, sites=list("ABCDEFGHIJ"))
    field.assign(score=field.score.mask(field.site == "A", 0.01)).to_csv(tmp_path / "field.csv", index=False)
    sets = tmp_path / "usual.csv", tmp_path / "field.csv"
    printed = shiftwatch("subgroups", sets[1], sets[0], "--by=site", "--threshold=0.125").stdout
    assert "site 'A' in the reference set" in printed and "0.125 or more" in printed
    assert "Site: North" in printed and "Each dot" not in printed
    assert "The scores or decisions are those in the data." in printed
