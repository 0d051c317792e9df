"""Neural networks: the encoder, its weights and the training loop."""
