"""Why a launch took its time: the critical path, the time by line, and advice."""
