"""A Vector unit that works in registers: one pipeline for functions and calls on tensors."""
