"""Rewards with parameters, for one-player games: features, forms, and the game that pays them."""
