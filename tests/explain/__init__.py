"""Tests of the critical path, advice and the output formats."""
