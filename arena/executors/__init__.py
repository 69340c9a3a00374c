"""Where tasks and the shards of a run are carried out: in local processes, or on Ray."""
