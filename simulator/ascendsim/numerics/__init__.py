"""Data types, and the arithmetic rules that the hardware applies to them."""
