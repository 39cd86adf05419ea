"""The register-level instructions of architecture 3510, and the vector functions made of them."""
