"""Misuse of flags. A flag is one bit, not a counter, and it outlives the kernel."""

from ascendsim.check.log import Warnings, refer
from ascendsim.check.order import Order
from ascendsim.errors import Kind
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag


def report_set_twice(flag: Flag, order: Order, warnings: Warnings) -> None:
    first, site = order.raised[flag][-2][1], order.raised[flag][-1][1]
    message = (
        f"{flag} is set again before a wait has cleared it ({refer(first, site)} set it). A flag "
        "is one bit, so a device loses one of the sets and hangs at a later wait or PIPE_ALL. "
        "Wait for it first, or use another id: queues take the lowest free ids, and "
        "pipe.alloc_event_id gives one that they do not use"
    )
    warnings.add(Kind.FLAG, message, *dict.fromkeys([site, first]), subject="twice")


def report_left_set(order: Order, warnings: Warnings) -> None:
    for flag, sets in order.raised.items():
        if sets and flag.id < FIRST_PRIVATE_ID:
            message = (
                f"{flag} is still set when the kernel ends. On a device it stays set, and may "
                "release a wait of the next kernel too early. Match every set_flag with a "
                "wait_flag, and every enque with a deque"
            )
            warnings.add(Kind.FLAG, message, sets[-1][1], subject="left set")
