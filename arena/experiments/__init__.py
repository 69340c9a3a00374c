"""Many runs: batches, searches and comparisons."""
