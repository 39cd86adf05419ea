"""Scripts and tests that were written for a device."""
