"""OpenSpiel's games (Lanctot et al. 2019)."""
