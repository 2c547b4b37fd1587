"""What a user may ask of a run, and reading it from files."""
