"""Holds the model against the user's msprof profile of a whole network."""
