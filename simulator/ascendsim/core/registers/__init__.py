"""The state that the units of a core keep between instructions."""
