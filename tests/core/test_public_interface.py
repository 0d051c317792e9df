import doctest
import inspect

import numpy as np
import pandas as pd
import pytest
import timm
from safetensors.torch import save_file

from shiftwatch import core
from tests.builders import folder_of

PUBLIC = {name: getattr(core, name) for name in core.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """What the examples open. The scores miss half of the men who are positive."""
    top = tmp_path_factory.mktemp("examples")
    scores = [0.1] * 10 + [0.9] * 10 + [0.1] * 10 + [0.3] * 5 + [0.9] * 5
    sex, label = ["F"] * 20 + ["M"] * 20, ([0] * 10 + [1] * 10) * 2
    folder_of(top / "validation", 40, sex=sex, label=label, score=scores)
    folder_of(top / "darker", 12, level=50, seed=1)
    save_file(timm.create_model("resnet18", num_classes=2).state_dict(), top / "grader.safetensors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHIFTWATCH_HOME", str(top / "workspace"))
        core.fit_triage(core.open_images(top / "validation")).save(top / "triage.safetensors")
    return top


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_an_example_that_holds(name, example_files, monkeypatch):
    monkeypatch.chdir(example_files)
    monkeypatch.setenv("SHIFTWATCH_HOME", str(example_files / "workspace"))
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), PUBLIC, name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_names_every_option(name):
    options = inspect.signature(PUBLIC[name]).parameters.values()
    assert not [option for option in options if option.kind is option.VAR_KEYWORD]


def test_a_seed_gives_the_same_numbers_in_every_workspace(tmp_path, monkeypatch):
    """Each workspace has a random key of its own, with which it hashes cases and patients."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"case": np.arange(600), "patient": np.arange(600) // 2, "score": rng.random(600).round(1)}
    )
    table = table.assign(
        sex=np.repeat(rng.choice(["F", "M"], 300), 2), label=(rng.random(600) < table.score) * 1
    )

    def numbers(home):
        monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / home))
        old, new = core.open_results(table[:300]), core.open_results(table[300:])
        updated = core.open_results(table[:300].assign(score=table.score[:300] ** 2))
        return [
            core.shift_test(old, new).pvalue,
            core.subgroup_performance(old, by="sex", threshold=0.5).to_csv(),
            core.draw_audit(new, old, 60, threshold=0.5).rows.tolist(),
            core.compare_versions(old, updated, threshold=0.5).to_csv(),
            core.watch_device(old, [new], threshold=0.5).to_csv(),
        ]

    assert numbers("one") == numbers("another")
