"""Operator projects: a definition, inference and tiling in op_host, and a kernel in op_kernel."""
