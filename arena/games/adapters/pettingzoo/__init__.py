"""PettingZoo's games (Terry et al. 2021), turn-based and parallel."""
