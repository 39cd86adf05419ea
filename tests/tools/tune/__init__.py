"""The search for tilings, the tuning of kernels, and where their simulations run."""
