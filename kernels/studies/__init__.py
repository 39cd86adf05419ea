"""The kernels of the vendor's performance studies, rebuilt from their descriptions."""
