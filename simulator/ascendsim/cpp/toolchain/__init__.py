"""From C++ source to a shared library whose code counts its work and knows its lines."""
