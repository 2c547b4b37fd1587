"""Aleator's own models, which blend others and calibrate them out of fold."""
