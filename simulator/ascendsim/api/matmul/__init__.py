"""The Matmul object: its tiling, and its lowering to the instructions a user could write."""
