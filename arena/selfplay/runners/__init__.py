"""How each kind of learner gets its data: rollouts, payoffs, a tree or a model."""
