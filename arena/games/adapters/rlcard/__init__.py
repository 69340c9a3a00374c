"""RLCard's games (Zha et al. 2019)."""
