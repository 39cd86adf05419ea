"""Finds what pyasc would refuse to compile, or would compile to something else."""
