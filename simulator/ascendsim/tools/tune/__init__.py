"""Searches for the fastest tiling of a matmul, or the fastest parameters of any kernel."""
