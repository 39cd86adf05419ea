"""What a front end tells the layers below it about its language.

Those layers word their messages with the snake_case names of `api/`, and know the user's code only
as `Location`s. A dialect respells the names, and reads the source.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.source import Location
from ascendsim.source_text import line_text

_LONGEST_STATEMENT = 100
LONGEST_OPERAND = 32  # a longer expression is not used as a name
OPERAND_POSITIONS = {"dst": 0, "src": 1, "src0": 1, "src1": 2}


class Statement(NamedTuple):
    """Names a source line by what it says, so that it is known again after code has moved.

    `text` is without comments and the author's layout. It is empty if there is no source.
    """

    function: str
    text: str

    def __str__(self) -> str:
        return f"{self.function}: {self.text}"[:_LONGEST_STATEMENT]


@dataclass(frozen=True)
class Dialect:
    """This one keeps every name as it is, and parses no source. A front end overrides it."""

    def spell_name(self, name: str) -> str:
        """The name of a call, an instruction or a parameter."""
        return name

    def spell_message(self, message: str) -> str:
        """A sentence with such names in it."""
        return message

    def operand(self, site: Location, call: str, role: str) -> str | None:
        """The tensor that `call` takes as `role` at `site`, without its offset. None if the line
        does not make that call itself, as when a library does."""
        return None

    def statement(self, site: Location) -> Statement:
        return Statement("", line_text(site).strip())

    def origin(self, error: BaseException) -> tuple[Location, ...]:
        """The line at which the kernel's own code raised an exception, if it did."""
        return ()


PLAIN = Dialect()


def same_call(one: str, other: str) -> bool:
    """`DataCopy` is `data_copy`."""
    return one.replace("_", "").lower() == other.replace("_", "").lower()
