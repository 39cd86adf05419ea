"""The high-level functions, each lowered to basic instructions."""
