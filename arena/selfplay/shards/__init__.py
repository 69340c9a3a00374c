"""One run on several cores: each shard has its own tables and its own copy of the learner."""
