"""Who plays whom over a run."""
