"""Every shortcut that a launch takes. None of them may change a report or a finding.

tests/core/test_shortcuts.py holds them to that. A new shortcut gets a switch here.
"""

from typing import NamedTuple


class Shortcuts(NamedTuple):
    decode_cache: bool = True  # an instruction that recurs is checked and priced once
    instruction_blocks: bool = True  # so is a block of library code
    block_summaries: bool = True  # without values, such a block is checked for races in summary
    sync_backlog: bool = True  # automatic sync waits for a scalar access before it does any work
    access_lists: bool = True  # accesses to GM that plainly have no rivals are only listed
    folding: bool = True  # the engine remembers what a core does between two shared events
    chunk_steps: int = 512  # how far a core may run ahead of the engine


NO_SHORTCUTS = Shortcuts(False, False, False, False, False, False, chunk_steps=1)
