"""Demonstrations, and the rewards and agents that are learned from them."""
