"""Copies between GM and the local memories."""
