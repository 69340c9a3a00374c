"""Doom, through ViZDoom (Kempka et al. 2016)."""
