"""The one training loop, its run folder, and who plays whom."""
