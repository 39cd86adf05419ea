"""The Matmul object, host tiling and the Cube instructions."""
