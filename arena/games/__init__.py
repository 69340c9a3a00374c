"""Games: their rules, the engines that run them, other libraries' games, and presets."""
