"""The functional machine: real bytes, and the order in which instructions touch them."""
