"""Ascend C in no language: what each call of the manual means. Both front ends call it."""
