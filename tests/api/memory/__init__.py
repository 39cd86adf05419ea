"""Queues, pools and allocators."""
