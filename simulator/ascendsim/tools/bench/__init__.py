"""The regression gate: a suite or a pytest test in, its comparison with a baseline out."""
