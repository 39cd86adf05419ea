"""The Matmul object, and its lowering to the instructions that a user could write."""
