"""A tournament as files to share."""
