"""Where tasks are done: in a pool of local processes, or on Ray."""
