"""From labels and a model's outputs to right and wrong answers."""
