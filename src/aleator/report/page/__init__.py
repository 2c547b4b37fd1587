"""The machinery of the page: its assembly, look, blocks and tables."""

from aleator.moved import forwarded

__getattr__ = forwarded(__name__)
