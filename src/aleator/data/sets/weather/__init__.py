"""Gridded weather: ERA5 and its stand-in, from files to rows."""
