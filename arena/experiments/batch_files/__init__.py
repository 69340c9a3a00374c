"""The files in which people list runs."""
