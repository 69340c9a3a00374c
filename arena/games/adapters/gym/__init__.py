"""Gymnasium's environments (Towers et al. 2024), with Atari (Bellemare et al. 2013)."""
