"""Answers to an engineer's questions, from a fitted model's predictive distribution."""
