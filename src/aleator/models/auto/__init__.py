"""The default model, its parts, and the rivals that get its help."""
