"""Overlap is exact to the byte, and the index misses no neighbour."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.check.shapes import Shape, ShapeIndex
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.isa.vector import Lanes, Loop
from ascendsim.numerics.dtypes import FLOAT32

pointers = st.integers(-40, 900).map(lambda address: Pointer(Space.UB, address, FLOAT32, 1 << 20))
regions = st.builds(
    Region, pointers, st.integers(1, 70), st.integers(1, 9), st.sampled_from([0, 24, 64, 64, 200])
)
loops = st.builds(Loop.masked, st.just(64), st.integers(1, 3), st.integers(1, 2**64 - 1))
lanes = st.builds(Lanes, pointers, loops, st.integers(1, 2), st.integers(0, 9))


def bytes_of(footprint):
    return set(footprint.addresses().ravel().tolist())


@settings(max_examples=100)
@given(st.lists(regions | regions | lanes, min_size=2, max_size=12))
def test_shapes_share_exactly_the_bytes_that_their_footprints_do(footprints):
    for one in footprints:
        shape = Shape(one)
        assert {shape.start + i for i in shape.mask.nonzero()[0]} == bytes_of(one)
        for other in footprints:
            shared = bytes_of(one) & bytes_of(other)
            assert shape.overlaps(Shape(other)) == bool(shared)
            assert {x for run in shape.shared_runs(Shape(other)) for x in range(*run)} == shared


@given(st.randoms(use_true_random=True))
def test_the_atlas_finds_every_overlap(random):
    def region(rows, row_bytes):
        base = Pointer(Space.GM, random.randrange(-500, 20_000), FLOAT32, 0)
        return Region(base, row_bytes, rows, random.choice([300, 300, 512]))

    index, size = ShapeIndex(), (random.randint(1, 5), random.randint(1, 40))
    shapes = [index.enter(Shape(region(*size))) for _ in range(300)]
    shapes = list(dict.fromkeys(shapes))
    for _ in range(20):
        index.remove(shapes.pop())
        query = Shape(region(random.randint(1, 4), random.choice([1, 30, 280, 700])))
        assert (
            {each for each in shapes if each.overlaps(query)}
            <= set(index.near(query))
            <= set(shapes)
        )


def test_column_strips_of_one_matrix_have_few_neighbours():
    index = ShapeIndex()
    strips = [Region(Pointer(Space.GM, 32 * i, FLOAT32, 0), 32, 100, 32_000) for i in range(1000)]
    shapes = [index.enter(Shape(strip)) for strip in strips]
    assert max(len(list(index.near(shape))) for shape in shapes) <= 3
