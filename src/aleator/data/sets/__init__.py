"""One reader for each family of data sets."""
