"""Training many networks as one tensor program."""
