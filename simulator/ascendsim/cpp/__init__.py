"""C++ Ascend C: compiles the user's source against our headers, and runs its calls on `api`."""
