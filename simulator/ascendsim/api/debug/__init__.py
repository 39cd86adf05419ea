"""Output from inside a kernel, and the hardware's watchpoints."""
