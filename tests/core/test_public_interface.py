import doctest
import inspect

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
