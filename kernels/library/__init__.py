"""The kernels of the library operators. The script of the same name above runs each on data."""
