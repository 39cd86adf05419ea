"""The calls that the scalar unit serves alone."""
