"""A fitted model as a file of plain arrays, and back."""
