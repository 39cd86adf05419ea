"""The vector operators of the library."""
