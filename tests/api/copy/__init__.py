"""Copies, buffers, synchronisation, and scripts written for a device."""
