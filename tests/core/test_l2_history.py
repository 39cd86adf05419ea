"""What a launch finds in L2: nothing, its arguments, or what earlier launches left."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.cli import main
from ascendsim.tools.bench.measure import measure
from ascendsim.tools.bench.suite import read_suite

TILE = 4096
SIZE = 16 * TILE


@asc.jit
def move(source, target, size: int):
    x, y = asc.GlobalTensor(), asc.GlobalTensor()
    x.set_global_buffer(source)
    y.set_global_buffer(target)
    tile = asc.LocalTensor(source.dtype, asc.TPosition.VECIN, 0, TILE)
    for start in range(0, size, TILE):
        asc.data_copy(tile, x[start:], TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y[start:], tile, TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def zeros(size=SIZE):
    return np.zeros(size, np.float16)


def chain(make=zeros):
    x, y, z = make(), make(), make()
    move[1](x, y, SIZE)
    move[1](y, z, SIZE)


def hit_rates(sim):
    return [launch.l2_hit_rate for launch in sim.launches]


def points_to_l2(sim):
    return [any('l2="kept"' in note for note in launch.notes) for launch in sim.launches]


@pytest.mark.parametrize("make", [zeros, lambda: placeholder(SIZE), lambda: zeros(2 * SIZE)[::2]])
@pytest.mark.parametrize(("l2", "hits"), [("cold", [0, 0]), ("warm", [1, 1]), ("kept", [0, 1])])
def test_the_second_of_two_launches_reads_the_firsts_result(l2, hits, make):
    with ascendsim.simulate(l2=l2, timing_only=True) as sim:
        chain(make)
    assert hit_rates(sim) == hits
    assert points_to_l2(sim) == [False, l2 == "cold"]


def test_reading_an_input_again_is_not_pointed_out():
    x = zeros()
    with ascendsim.simulate() as sim:
        for _ in range(2):
            move[1](x, zeros(), SIZE)
    assert points_to_l2(sim) == [False, False]


def test_a_new_array_at_a_reused_address_is_not_in_l2():
    memory = bytearray(2 * SIZE)
    with ascendsim.simulate(l2="kept") as sim:
        for _ in range(3):
            move[1](np.frombuffer(memory, np.float16), zeros(), SIZE)
    assert hit_rates(sim) == [0, 0, 0]


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_views_of_an_array_share_its_lines(library):
    y = (
        zeros(2 * SIZE)
        if library == "numpy"
        else pytest.importorskip("torch").zeros(2 * SIZE).half()
    )
    with ascendsim.simulate(l2="kept") as sim:
        move[1](zeros(), y[:SIZE], SIZE)
        move[1](y.reshape(4, -1)[1:], zeros(), SIZE)
    assert hit_rates(sim) == [0, 0.5]


def test_a_launch_between_pushes_a_result_out_and_pays_for_writing_it_back(tmp_path):
    profile = tmp_path / "small.toml"
    profile.write_text('extends = "Ascend910B1"\nl2.size_mib = 0.25')  # two of the arrays
    y = zeros()
    with ascendsim.simulate(profile, l2="kept") as sim:
        move[1](zeros(), y, SIZE)
        move[1](zeros(), zeros(), SIZE)
        move[1](y, zeros(), SIZE)
    assert hit_rates(sim) == [0, 0, 0]
    assert [x.memory["HBM"]["write_bytes"] for x in sim.launches] == [0, y.nbytes, y.nbytes]


def test_the_critical_path_starts_from_the_same_l2_as_the_launch():
    with ascendsim.simulate(l2="kept", explain=True) as sim:
        chain()
    first, second = sim.launches
    path = second.critical_path
    assert path["launch_cycles"] + sum(x["cycles"] for x in path["lines"]) == second.cycles
    assert second.cycles < first.cycles


def test_each_choice_of_a_tuning_starts_afresh():
    def times(l2):
        space = [{"turn": 0}, {"turn": 1}]
        tuning = ascendsim.tune(lambda turn: chain(), space, jobs=1, cache=False, l2=l2)
        return {trial.cycles for trial in tuning.candidates}

    (warm,), (kept,), (cold,) = map(times, ("warm", "kept", "cold"))
    assert warm < kept < cold


def test_a_state_of_the_librarys_operators_is_refused():
    with pytest.raises(ascendsim.InputError, match="cold, warm, kept"):
        ascendsim.simulate(l2="activations")


PROGRAM = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void move(GM_ADDR source, GM_ADDR target) {
    GlobalTensor<half> x, y;
    x.SetGlobalBuffer((__gm__ half*)source);
    y.SetGlobalBuffer((__gm__ half*)target);
    LocalTensor<half> tile(TPosition::VECIN, 0, 4096);
    DataCopy(tile, x, 4096);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, tile, 4096);
}
int main() {
    uint8_t* at[3];
    for (auto& each : at) aclrtMalloc((void**)&each, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
    move<<<1, nullptr, nullptr>>>(at[0], at[1]);
    move<<<1, nullptr, nullptr>>>(at[1], at[2]);
}
"""


def test_a_cpp_program_keeps_l2_on_the_command_line_and_in_a_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chain.asc").write_text(PROGRAM)
    CliRunner().invoke(main, ["run", "chain.asc", "--l2", "kept", "--json", "report.json"])
    launches = json.loads((tmp_path / "report.json").read_text())["launches"]
    assert [x["l2_hit_rate"] for x in launches] == [0, 1]

    case = '[[case]]\nname = "chain"\nsoc = "Ascend910B1"\nscript = "chain.asc"\nl2 = "kept"'
    (tmp_path / "suite.toml").write_text(case)
    (measured,) = measure(read_suite(tmp_path / "suite.toml"), jobs=1)
    assert measured.entry.cycles == sum(x["cycles"] for x in launches)
    assert measured.entry.arguments == "l2=kept"
