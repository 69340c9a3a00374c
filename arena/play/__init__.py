"""People and agents: a table in the terminal or the browser, advice, and strategy charts."""
