"""The entrant `resolve`, which solves the end of a heads-up hand anew."""
