"""StarCraft II, through PySC2 (Vinyals et al. 2017)."""
