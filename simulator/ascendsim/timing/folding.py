"""Remembers what a core does between two shared events, so that a loop is simulated only once.

The states of a `Pipeline` are the nodes of a graph that all cores of a launch share. A *fold* is an
edge: given this answer and these next steps, the core makes those requests, adds that to its
ledger, and ends in that state. While a core follows known folds, its pipeline is left behind. It is
brought up to date only when a fold is missing.

Where the times of transfers never settle, states do not repeat, and recording them would cost more
than it saves. So folding pays its way: cores fold only while the launch has credit.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypeAlias

from ascendsim.timing.ledger import Account, Ledger
from ascendsim.timing.pipeline import Pipeline, Request, State
from ascendsim.timing.steps import Step

# Credit is counted in the time that a pipeline takes for one step.
_FIRST_CREDIT = 3000
_RECORDING_COST = 50  # of restoring a state, and of saving the next
_RESUME_COST = 4  # of `Pipeline.resume`, beyond its steps
_PLAIN_INCOME = 1  # of an event that is not folded, so that folding is tried again
_CREDIT_TO_BEGIN = 12 * _RECORDING_COST
_MOST_FOLDS = 6000  # of some 3 KB each

_Answer: TypeAlias = tuple[int, int, int, int]  # pipe, cycle from the origin, cycles and latency


@dataclass(eq=False, slots=True)
class _Node:
    state: State
    folds: dict[_Answer, list["_Fold"]] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class _Fold:
    """S got past `issued` of `steps`, and stopped at the last. The origin moved by `cycles`."""

    steps: list[Step]
    issued: int
    after: _Node
    cycles: int
    requests: list[Request]  # from the new origin
    entries: list[tuple[Account, int]]


class FoldGraph:
    """The states and folds of one launch."""

    def __init__(self) -> None:
        self.credit = _FIRST_CREDIT
        self.folders: list[Folder] = []
        self._nodes: dict[State, _Node] = {}
        self._room = _MOST_FOLDS

    def node(self, state: State) -> _Node:
        """The end of a new fold. A graph that has grown too large starts again."""
        self.credit -= _RECORDING_COST
        self._room -= 1
        if self._room < 0:
            self.forget()
        return self._nodes.setdefault(state, _Node(state))

    def forget(self) -> None:
        for folder in self.folders:
            folder.settle()
        for node in self._nodes.values():
            node.folds.clear()
        self._nodes, self._room = {}, _MOST_FOLDS


class Folder:
    """Stands before the pipeline of one core. Without a graph, it only passes the calls on."""

    def __init__(self, pipeline: Pipeline, graph: FoldGraph | None):
        self._pipeline, self._graph = pipeline, graph
        self._node: _Node | None = None  # the core's state, while it is folding
        self._origin = 0
        self._is_behind = False
        self._uses: defaultdict[_Fold, int] = defaultdict(int)  # not yet in the ledger
        self._ledger: Ledger = defaultdict(int)  # the pipeline's own holds one fold at a time
        if graph is not None:
            graph.folders.append(self)

    def resume(self, pipe: int, now: int, cycles: int, latency: int) -> tuple[int, list[Request]]:
        """As `Pipeline.resume`, but the requests count their cycles from the returned origin."""
        pipeline, graph, node = self._pipeline, self._graph, self._node
        if graph is None:
            return 0, pipeline.resume(pipe, now, cycles, latency)
        answer = pipe, now - self._origin, cycles, latency
        if node is not None:
            steps, position = pipeline.steps, pipeline.position
            for fold in node.folds.get(answer, ()):
                end = position + fold.issued
                if steps[position : end + 1] == fold.steps:
                    pipeline.position, self._node, self._is_behind = end, fold.after, True
                    self._origin = origin = self._origin + fold.cycles
                    self._uses[fold] += 1
                    graph.credit += fold.issued + _RESUME_COST
                    return origin, fold.requests
            self._catch_up()
        if graph.credit < (_CREDIT_TO_BEGIN if node is None else 0):
            self._node = None
            graph.credit += _PLAIN_INCOME
            return 0, pipeline.resume(pipe, now, cycles, latency)
        return 0, self._record(graph, answer, now)

    def _record(self, graph: FoldGraph, answer: _Answer, now: int) -> list[Request]:
        pipeline, before, (pipe, _, cycles, latency) = self._pipeline, self._node, answer
        first = pipeline.position
        requests = pipeline.resume(pipe, now, cycles, latency)
        state, origin = pipeline.save(now)
        fold = _Fold(
            pipeline.steps[first : pipeline.position + 1],
            pipeline.position - first,
            graph.node(state),
            origin - self._origin,
            [(cycle - origin, step) for cycle, step in requests],
            list(pipeline.ledger.items()),
        )
        pipeline.ledger.clear()
        self._uses[fold] += 1
        if before is not None:
            before.folds.setdefault(answer, []).append(fold)
        self._node, self._origin = fold.after, origin
        return requests

    def _catch_up(self) -> None:
        if self._is_behind and self._node is not None:
            self._pipeline.restore(self._node.state, self._origin)
            self._is_behind = False

    def settle(self) -> None:
        """Count the uses of folds so far, so that the folds need not be kept."""
        ledger = self._ledger
        for fold, uses in self._uses.items():
            for account, amount in fold.entries:
                ledger[account] += amount * uses
        self._uses.clear()

    def stop(self) -> None:
        """Fold no more, and bring the pipeline and its ledger up to date."""
        self._catch_up()
        self.settle()
        self._graph = self._node = None
        while self._ledger:
            account, amount = self._ledger.popitem()
            self._pipeline.ledger[account] += amount
