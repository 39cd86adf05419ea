"""The operators of the Vector unit, and the blocks and tiles that each gets on a chip."""
