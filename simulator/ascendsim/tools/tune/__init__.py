"""Searches for the fastest tiling of a product, or the fastest parameters of any kernel."""
