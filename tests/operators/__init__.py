"""The library operators."""
