"""Tables that are shared out among subprocesses."""
