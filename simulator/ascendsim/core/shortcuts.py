"""Every shortcut that a launch takes. None of them may change a report or a finding.

tests/core/test_shortcuts.py holds them to that. A new shortcut gets a switch here.
"""

from typing import NamedTuple


class Shortcuts(NamedTuple):
    decode_cache: bool = True  # an instruction that recurs is checked and priced once
    call_memo: bool = True  # a call that recurs in the same state of a core is not run again
    block_summaries: bool = True  # without values, library code is checked for races in summary
    access_lists: bool = True  # accesses to GM that plainly have no rivals are only listed
    screen: bool = True  # without values, the checker starts only if there is a doubt
    folding: bool = True  # the engine remembers what a core does between two shared events
    chunk_steps: int = 512  # how far a core may run ahead of the engine


NO_SHORTCUTS = Shortcuts(False, False, False, False, False, False, chunk_steps=1)
