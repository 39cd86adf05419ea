"""The registers of the Vector unit, and the library calls that lower to its instructions."""
