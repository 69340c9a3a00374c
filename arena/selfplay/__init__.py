"""All training, of one-player games too: the one loop, its run folder, and who plays whom."""
