"""The shipped kernels."""
