"""The state that a core keeps between calls, as a value that all cores of a launch can share.

The queues, event ids and registers are *pieces*: plain objects, which `api/` changes as it likes. A
*node* is a snapshot of them all. While calls come from the memo, a core only moves from node to
node, and its pieces sleep. One that is touched wakes up, and takes its values from the node.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from enum import Enum
from functools import cache, partial
from types import NoneType
from typing import Any, TypeVar

from ascendsim.core.tripwire import ON_TOUCH, arm, disarm
from ascendsim.numerics.dtypes import DataType
from ascendsim.source import Called

_MOST_PIECES = 256  # a kernel that has more keeps making buffers, and so never repeats a state


class Piece:
    """State that calls may use and still be memoised. Its constructor must be free to run late.

    Its attributes hold numbers, enums, tuples, containers of its own, `Part`s, other pieces and the
    core. While one holds anything else, a call that touches the piece takes the plain path.
    """


P = TypeVar("P", bound=Piece)


class Part:
    """An object that only one attribute of one piece refers to."""


class Snapshot:
    """The attributes of a piece. Equal snapshots are one object."""

    __slots__ = ("attributes",)

    def __init__(self, attributes: tuple[tuple[str, Any], ...]):
        self.attributes = attributes


_OPAQUE = Snapshot(())  # of a piece whose values are only in the piece itself


class Node:
    """A state, and the calls that have been recorded in it."""

    __slots__ = ("calls", "number", "snapshots")

    def __init__(self, snapshots: dict[Hashable, Snapshot], number: int):
        self.snapshots, self.number = snapshots, number
        self.calls: dict[Hashable, Any] = {}


class Nodes:
    """The states that a launch has seen."""

    def __init__(self) -> None:
        self.known: dict[Hashable, Node] = {}
        self._snapshots: dict[Hashable, Snapshot] = {}
        self._count = 0

    def snapshot(self, attributes: tuple[tuple[str, Any], ...]) -> Snapshot:
        return self._snapshots.setdefault(attributes, Snapshot(attributes))

    def node(self, snapshots: dict[Hashable, Snapshot]) -> Node:
        self._count += 1
        return self.known.setdefault(
            (*snapshots, *snapshots.values()), Node(snapshots, self._count)
        )

    def forget(self) -> None:
        for node in self.known.values():
            node.calls.clear()
        self.known.clear()
        self._snapshots.clear()


class _NotAValueError(Exception):
    pass


class State:
    """Of one block on one core. `node` is None while any piece is awake."""

    def __init__(self, core: Any, nodes: Nodes | None, kind: Hashable):
        """Without `nodes`, no piece ever sleeps. Cores of one `kind` start in the same node."""
        self.node: Node | None = None
        self.objects: dict[Hashable, Any] = {}  # by their class, or else numbered from 1
        self.on_opaque: Callable[[], None] | None = None  # told when the node does not say it all
        self._core = core
        self._nodes = nodes
        self._last = nodes.node({kind: _OPAQUE}) if nodes else None
        self._names: dict[int, Hashable] = {id(core): None}
        self._numbered = 0
        self._awake: list[Hashable] = []
        self._held: dict[Hashable, Snapshot] = {}  # what each piece had when it fell asleep

    def get(self, owner: Callable[[Any], Any]) -> Any:
        """The one instance of a class, made on first use."""
        found = self.objects.get(owner)
        if self.on_opaque is not None and not _is_piece(owner):
            self.on_opaque()
        if found is None:
            found = self.objects[owner] = owner(self._core)
            if _is_piece(owner):
                self._names[id(found)] = owner
                self._load(owner)
        return found

    def add(self, piece: P) -> P:
        """One of many pieces of a class."""
        if self.on_opaque is not None:
            self.on_opaque()
        self._numbered += 1
        self.objects[self._numbered], self._names[id(piece)] = piece, self._numbered
        self._load(self._numbered)
        if self._numbered > _MOST_PIECES:
            self.keep_awake()
        return piece

    def name_of(self, piece: object) -> Hashable:
        """It is the same on every core that is in the same node. None for what is not a piece."""
        return self._names.get(id(piece))

    def keep_awake(self) -> None:
        """No more calls of this block come from the memo."""
        self._last, self.node, self._nodes = self.node or self._last, None, None

    def settle(self) -> Node | None:
        """Put the pieces to sleep, and find the node. None if they must stay awake."""
        nodes, last = self._nodes, self.node or self._last
        if nodes is None or last is None:
            return None
        changes = {}
        for name in self._awake:
            piece = self.objects[name]
            try:
                snapshot = nodes.snapshot(self._frozen_attributes(piece))
            except _NotAValueError:
                snapshot = _OPAQUE
            self._held[name] = snapshot
            if last.snapshots.get(name) is not snapshot:
                changes[name] = snapshot
                if snapshot is _OPAQUE and self.on_opaque is not None:
                    self.on_opaque()
            arm(piece, partial(self._wake, name))
        self._awake.clear()
        self.node = nodes.node(last.snapshots | changes) if changes else last
        return self.node

    def _wake(self, name: Hashable) -> None:
        disarm(self.objects[name])
        self._load(name)

    def _load(self, name: Hashable) -> None:
        self._last, self.node = self.node or self._last, None
        self._awake.append(name)
        snapshot = self._last.snapshots.get(name) if self._last else None
        if snapshot is _OPAQUE and self.on_opaque is not None:
            self.on_opaque()
        elif snapshot is not None and snapshot is not self._held.get(name):
            self._thaw_attributes(self.objects[name], snapshot.attributes)

    def _frozen_attributes(self, owner: object) -> tuple[tuple[str, Any], ...]:
        frozen = self._frozen
        return tuple(
            [
                (name, value if type(value) in _ATOMS else frozen(value))
                for name, value in vars(owner).items()
                if name != ON_TOUCH
            ]
        )

    def _thaw_attributes(self, owner: object, attributes: tuple[tuple[str, Any], ...]) -> None:
        values = {x: self._thawed(y) if type(y) is tuple else y for x, y in attributes}
        owner.__dict__ = values

    def _frozen(self, value: Any) -> Any:
        """An atom as it is, and anything else as a tuple of its class and its contents."""
        kind: Any = type(value)
        if kind in _ATOMS or is_atom(kind):
            return value
        if id(value) in self._names:
            return Piece, self._names[id(value)]
        if kind is float:
            return float, value.hex()
        if kind is Called:
            return Called, value, value.callers
        if kind in (list, set, frozenset, deque) or issubclass(kind, tuple):
            items = value if _ATOMS.issuperset(map(type, value)) else map(self._frozen, value)
            return kind, frozenset(items) if isinstance(value, set) else tuple(items)
        if kind in (dict, defaultdict):
            pairs = tuple([(self._frozen(x), self._frozen(y)) for x, y in value.items()])
            return dict, pairs, getattr(value, "default_factory", None)
        if issubclass(kind, Part):
            return Part, self._frozen_attributes(value), kind
        raise _NotAValueError

    def _thawed(self, frozen: Any) -> Any:
        if type(frozen) is not tuple:
            return frozen
        kind, contents = frozen[:2]
        if kind is Piece:
            return (
                self._core if contents is None else self.objects.get(contents) or self.get(contents)
            )
        if kind is float:
            return float.fromhex(contents)
        if kind is Called:
            return contents
        if kind is dict:
            pairs = {self._thawed(x): self._thawed(y) for x, y in contents}
            return defaultdict(frozen[2], pairs) if frozen[2] else pairs
        if kind is Part:
            part = object.__new__(frozen[2])
            self._thaw_attributes(part, contents)
            return part
        items = map(self._thawed, contents) if tuple in map(type, contents) else contents
        return tuple.__new__(kind, items) if issubclass(kind, tuple) else kind(items)


_ATOMS: set[type] = {int, bool, str, bytes, range, NoneType, DataType}


def is_atom(kind: type) -> bool:
    """Whether objects of this class never change, and mean the same if they are equal."""
    if issubclass(kind, Enum):
        _ATOMS.add(kind)
    return kind in _ATOMS


@cache
def _is_piece(owner: object) -> bool:
    return isinstance(owner, type) and issubclass(owner, Piece)
