"""The learners' hyperparameters for each game, and the defaults for an untuned game."""
