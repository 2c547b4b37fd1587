"""Users' own models, and those of other libraries."""
