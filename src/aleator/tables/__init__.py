"""Tables as people save them: reading, saying what was read, and writing."""
