"""The matmul operators: the strategy for a shape, the plan made from it, and its kernel call."""
