"""The vector operators of the library, and flash attention."""
