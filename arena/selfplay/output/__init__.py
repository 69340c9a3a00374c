"""What a run writes and shows: its folder, metrics, curves and progress."""
