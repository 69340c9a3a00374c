"""Games whose rules run in Python, one table at a time: other libraries' and users' own."""
