"""The machinery of the page: its assembly, look, blocks and tables."""
