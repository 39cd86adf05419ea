"""The timeline, the critical path and advice."""
