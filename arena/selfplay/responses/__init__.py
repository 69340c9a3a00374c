"""Training a response to fixed opponents: oracles and the learned exploiter."""
