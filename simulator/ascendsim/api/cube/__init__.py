"""The instructions of the Cube and of the Fixpipe, and the loads that feed them."""
