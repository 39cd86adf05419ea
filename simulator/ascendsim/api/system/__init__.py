"""The scalar side of a core: system variables, modes, caches, workspaces and scalar calls."""
