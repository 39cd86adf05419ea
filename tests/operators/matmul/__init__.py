"""The library's matrix products."""
