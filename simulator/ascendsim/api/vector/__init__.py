"""The calls of the Vector unit. Where a call has both forms, `add` takes a count and `add_masked`
a mask with repeats."""
