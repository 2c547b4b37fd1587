"""Scores, calibration and comparisons between models."""
