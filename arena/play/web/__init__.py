"""A table in the browser. It needs the extra `web`."""
