"""A core with its registers, the grid of a launch, and the sync that compilers insert."""
