"""The shared vocabulary: specs, policies, random streams, errors and files."""
