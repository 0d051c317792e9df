import numpy as np
import pytest
import torch

from shiftwatch.core import InputError
from shiftwatch.core.networks.training import Recipe, train

ROWS = {"training": [np.array([0])], "validation": [np.array([1])]}


def test_the_weights_of_the_best_validation_loss_are_kept():
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)

    def loss(batch):
        # Training pulls the weight to 10, and passes the validation's optimum of 1 on its way.
        return (network.weight.sum() - (10, 1)[batch[0][0]]) ** 2

    recipe = Recipe("adam", 0.1, decay=1, weight_decay=0, epochs=40)
    train(network, loss, recipe, np.random.default_rng(0), **ROWS)
    assert network.weight.item() == pytest.approx(1, abs=0.05)


def test_a_loss_that_is_never_a_number_is_refused():
    network = torch.nn.Linear(1, 1)
    with pytest.raises(InputError, match="did not converge"):
        train(
            network,
            lambda _: network.weight.sum() * np.nan,
            Recipe(epochs=2),
            np.random.default_rng(0),
            **ROWS,
        )
