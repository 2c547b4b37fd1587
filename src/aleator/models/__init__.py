"""One file per method. `registry` has their names and `settings` their settings."""
