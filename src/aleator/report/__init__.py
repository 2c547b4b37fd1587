"""Findings, tables and figures, and the page that joins them."""
