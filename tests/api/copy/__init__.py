"""Copies between the memories."""
