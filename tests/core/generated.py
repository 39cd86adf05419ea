"""Kernels drawn at random: a list of actions, which one kernel carries out on every core.

Nothing keeps them correct. Many race, read what nothing wrote, go out of bounds or hang.
"""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.support import gm, ub

F32, TILE, TILES, SIDE = asc.float32, 64, 4, 64
EVENTS = [asc.HardEvent[name] for name in ("MTE2_V", "V_MTE3", "MTE3_MTE2", "V_S", "MTE3_S")]


class Action(NamedTuple):
    """`only` is the block that takes it, if not all. `a` and `b` choose tiles, events and such."""

    name: str
    a: int
    b: int
    only: int | None


class Script(NamedTuple):
    actions: tuple[Action, ...]
    turns: int
    blocks: int
    product: str | None  # a Matmul that stays in GM, takes A from L1, or leaves C in the UB
    sync: tuple[bool, bool]


class Stage:
    """What the actions of one block work on."""

    def __init__(self, x, y, words):
        self.block, self.blocks = int(asc.get_block_idx()), int(asc.get_block_num())
        self.x, self.y, self.words, self.polls = gm(x), gm(y), gm(words), 0
        self.tiles = [ub(F32, 65536 + 8192 * i, TILE) for i in range(TILES)]
        self.pipe, self.queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2)
        self.pipe.init_buffer(self.queue, 2, TILE * 4)
        self.held, self.offset = [], self.block * 128

    def add(self, a, b):
        asc.add(self.tiles[a], self.tiles[b], self.tiles[b - 1], TILE)

    def fill(self, a, b):
        asc.duplicate(self.tiles[a], float(self.block + b), TILE - 8 * self.block % 32)

    def many_fills(self, a, b):
        for count in range(70):
            asc.duplicate(self.tiles[a][count % 2 * 8 :], 1.0, 1 + count // 2)

    def overrun(self, a, b):
        asc.muls(self.tiles[a], self.tiles[b], 2.0, TILE + 8 * (1 + self.block % 3))

    def misalign(self, a, b):
        asc.duplicate(self.tiles[a][1 + self.block % 3 :], 0.0, 8)

    def load(self, a, b):
        asc.data_copy(self.tiles[a], self.x[self.block % 4 * TILE :], TILE)

    def load_result(self, a, b):
        asc.data_copy(self.tiles[a], self.y[b * TILE :], TILE)

    def store(self, a, b):
        asc.data_copy(self.y[self.block % 4 * TILE :], self.tiles[a], TILE)

    def store_shared(self, a, b):
        asc.data_copy(self.y[b * TILE // 2 :], self.tiles[a], TILE)

    def through_queue(self, a, b):
        tile = self.queue.alloc_tensor(F32)
        asc.data_copy(tile, self.x[b * TILE :], TILE)
        self.queue.enque(tile)
        tile = self.queue.deque(F32)
        asc.adds(self.tiles[a], tile, 1.0, TILE)
        self.queue.free_tensor(tile)

    def hold_or_free(self, a, b):
        if len(self.held) > a % 2:
            self.queue.free_tensor(self.held.pop(b % len(self.held)))
        elif not self.held:
            self.held.append(self.queue.alloc_tensor(F32))

    def sweep(self, a, b):
        """One line at ever new addresses, which leave the tensor at either end."""
        for _ in range(3):
            self.offset += (128, -128, 8, 1)[a]
            if b % 2:
                asc.data_copy_pad(
                    self.y[self.offset :], self.tiles[a], asc.DataCopyExtParams(2, 12)
                )
            else:
                asc.data_copy(self.tiles[a], self.x[self.offset :], TILE)

    def set_mask(self, a, b):
        asc.set_vector_mask(8 * (1 + a + self.block % 2), dtype=F32)

    def by_mask_register(self, a, b):
        asc.duplicate(self.tiles[a], 2.0, asc.MASK_PLACEHOLDER, 1, 1, 8, is_set_mask=False)

    def atomics(self, a, b):
        asc.set_atomic_add(F32) if a % 2 else asc.set_atomic_none()

    def total(self, a, b):
        asc.reduce_sum(self.tiles[a], self.tiles[b], self.tiles[a - 1], TILE)
        asc.muls(self.tiles[b], self.tiles[b], asc.get_acc_val(F32), 8)

    def library_call(self, a, b):
        asc.adv.sigmoid(self.tiles[a], self.tiles[a - 1], TILE)

    def flag_pair(self, a, b):
        asc.set_flag(EVENTS[a], 5)
        asc.wait_flag(EVENTS[a], 5)

    def wait_before_set(self, a, b):
        asc.wait_flag(EVENTS[a % 3], 6)
        self.store(a, b)
        asc.set_flag(EVENTS[a % 3], 6)

    def lone_set(self, a, b):
        asc.set_flag(EVENTS[a], 7)

    def lone_wait(self, a, b):
        asc.wait_flag(EVENTS[a], 7)

    def barrier(self, a, b):
        asc.pipe_barrier(asc.PipeID.PIPE_ALL if a % 2 else asc.PipeID.PIPE_V)

    def scalar_in_ub(self, a, b):
        self.tiles[a].set_value(b, self.tiles[b].get_value(a) + 1.0)

    def scalar_in_gm(self, a, b):
        self.y.set_value(a * 8 + self.block % 8, self.y.get_value(b * 8) + 1.0)

    def arithmetic(self, a, b):
        total = asc.get_block_idx()
        for _ in range(1 + 3 * a + self.block % 4 * b):
            total = total * 3 + 1

    def sync_all(self, a, b):
        asc.sync_all()

    def flush(self, a=0, b=0):
        asc.data_cache_clean_and_invalid(
            asc.CacheLine.ENTIRE_DATA_CACHE, self.words, asc.DcciDst.CACHELINE_OUT
        )

    def poll(self, a, b):
        self.polls += 1
        if self.block == a % self.blocks:
            self.words.set_value(a * 16, self.polls)
            self.flush()
        else:
            wait_for(self, a * 16)

    def branch(self, a, b):
        if self.y.get_value(b * 8) > 1.0:
            self.add(a, b)


@asc.jit
def wait_for(stage: asc.ConstExpr, word):
    """It gives up in the end, since a script may never store the word."""
    tries = 0
    while stage.words.get_value(word) < stage.polls and tries < 20:
        stage.flush()
        tries += 1


NEEDS_VALUES = ("poll", "branch")
_STOPPING = ("misalign", "lone_wait", "sync_all")
_NAMES = [name for name in vars(Stage) if not name.startswith("_")]


def multiply(stage, script, matrices, workspace, tiling):
    a, b, c = map(gm, matrices)
    in_l1, to_ub = script.product == "L1", script.product == "UB"
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.TSCM, asc.CubeFormat.NZ, a.dtype)
        if in_l1
        else asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition["VECIN" if to_ub else "GM"], asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(stage.pipe, workspace, mm, tiling)
    own = asc.LocalTensor(a.dtype, asc.TPosition.TSCM, 1 << 18, SIDE * SIDE) if in_l1 else None
    for turn in range(3):
        if in_l1:  # with no flag between this copy and the products
            asc.data_copy(own, a, SIDE * SIDE)
        mm.set_tensor_a(own if in_l1 else a)
        mm.set_tensor_b(b[turn // 2 * 16 :])  # the last turn reads past its end
        if to_ub:
            mm.iterate_all(ub(F32, 65536, SIDE * SIDE), sync=False)  # it races with what follows
            take_actions(stage, script)
        else:
            mm.iterate_all(c)
        mm.end()


def take_actions(stage, script):
    for action in script.actions:
        if action.only in (None, stage.block):
            getattr(stage, action.name)(action.a, action.b)


@asc.jit
def kernel(script: asc.ConstExpr, x, y, words, a, b, c, workspace, tiling):
    stage = Stage(x, y, words)
    if script.product:
        multiply(stage, script, (a, b, c), workspace, tiling)
    for _ in range(0 if script.product == "L1" else script.turns):
        take_actions(stage, script)


def start(script):
    """Launch it. Returns the tensors that it may write, and raises what it raises."""
    x, y = np.arange(TILE * TILES, dtype=np.float32), np.zeros(TILE * TILES, np.float32)
    a, b = (np.arange(2 * SIDE * SIDE) % 5).astype(np.float16).reshape(2, -1)
    c, words = np.zeros(SIDE * SIDE, np.float32), np.zeros(16 * TILES, np.int32)
    tiling = asc.adv.TCubeTiling(m=SIDE, n=SIDE, k_a=SIDE, k_b=SIDE, step_m=1, step_n=1)
    tiling.single_core_m = tiling.single_core_n = tiling.single_core_k = SIDE
    tiling.base_m = tiling.base_n = tiling.base_k = SIDE // 2
    tiling.depth_a1 = tiling.depth_b1 = 2
    kinds = {None: KernelType.MIX_AIV_1_0, "L1": KernelType.AIC_ONLY}
    options = dict(zip(("auto_sync", "insert_sync"), script.sync, strict=True))
    arguments = x, y, words, a, b, c, np.zeros(1 << 20, np.uint8), tiling
    kernel[script.blocks](
        script, *arguments, kernel_type=kinds.get(script.product, KernelType.MIX_AIC_1_2), **options
    )
    return y.tobytes(), c.tobytes()


@st.composite
def scripts(draw, with_values):
    names = [name for name in _NAMES if with_values or name not in NEEDS_VALUES]
    if draw(st.integers(0, 3)):  # most kernels should get to their end
        names = [name for name in names if name not in _STOPPING]
    index = st.integers(0, TILES - 1)
    only = st.sampled_from([None, None, None, 0, 1])
    action = st.builds(Action, st.sampled_from(names), index, index, only)
    actions = draw(st.lists(action, min_size=3, max_size=14))
    if draw(st.booleans()):
        actions.insert(draw(st.integers(0, len(actions))), Action("sync_all", 0, 0, None))
    return Script(
        tuple(actions),
        turns=draw(st.sampled_from([3, 1, 5])),
        blocks=draw(st.sampled_from([2, 3, 1])),
        product=draw(st.sampled_from([None, None, None, "GM", "L1", "UB"])),
        sync=draw(st.sampled_from([(True, False), (False, False), (True, True)])),
    )
