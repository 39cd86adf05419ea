"""Ordinary kernels, written against the public interface.

The scripts at the top are examples to run. `library/` holds the kernels that `ascendsim estimate`
times, `studies/` restates the vendor's best-practice studies, and `cpp/` holds examples in C++.
"""
