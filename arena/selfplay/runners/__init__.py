"""How each kind of learner gets its data: rollouts, trials, a tree or a model."""
