"""Each data set's settings. Their values enter a cell's key and this file does not."""

from aleator.schema import Record


class DataSettings(Record):
    """A data set with nothing to set."""
