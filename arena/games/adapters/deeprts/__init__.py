"""DeepRTS (Andersen, Goodwin and Granmo 2018)."""
