"""The shipped profiles, and users' own."""

from pathlib import Path

import pytest

import ascendsim
from ascendsim.errors import InputError
from ascendsim.soc import load_profile, shipped_names

SAMPLE = Path(__file__).parents[1] / "samples" / "profile_v1.toml"


@pytest.mark.parametrize("name", shipped_names())
def test_every_number_has_its_evidence(name):
    profile = load_profile(name)
    assert profile.soc.name == name
    numbers = {
        key: entry
        for key, entry in profile.entries.items()
        if not isinstance(entry.value, str) and key != "validated"
    }
    assert [key for key, entry in numbers.items() if not (entry.basis and entry.source)] == []


@pytest.mark.parametrize(
    ("name", "cube", "vector", "clock_mhz", "l2_mib", "ub_kib", "l0c_kib"),
    [
        ("Ascend910A", 32, 0, 1000, 32, 256, 256),
        ("Ascend910B", 30, 0, 900, 32, 256, 256),
        ("Ascend310P3", 8, 0, 1150, 16, 256, 256),
        ("Ascend310P3-VectorCore", 0, 7, 1000, 16, 256, 0),
        ("Ascend310B4", 1, 0, 500, 4, 248, 128),
        ("Ascend910B1", 24, 48, 1850, 192, 192, 128),
        ("Ascend910B4", 20, 40, 1650, 96, 192, 128),
        ("Ascend910B4-1", 20, 40, 1650, 168, 192, 128),
        ("Ascend910_9382", 24, 48, 1800, 192, 192, 128),
        ("Ascend950PR", 32, 64, 1650, 128, 256, 256),
        ("Ascend950DT", 32, 64, 1650, 128, 256, 256),
        ("KirinX90", 1, 0, None, 0, 118, 128),
    ],
)
def test_sizes_are_the_vendors(name, cube, vector, clock_mhz, l2_mib, ub_kib, l0c_kib):
    soc = load_profile(name).soc
    assert (soc.cores.cube, soc.cores.vector, soc.clock_mhz) == (cube, vector, clock_mhz)
    assert (soc.l2.size_mib, soc.buffers.ub_kib, soc.buffers.l0c_kib) == (l2_mib, ub_kib, l0c_kib)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("ascend910b1", "Ascend910B1"),
        ("910B4-1", "Ascend910B4-1"),
        ("ATLAS-A2", "Ascend910B1"),
        ("atlas_a3", "Ascend910_9391"),
        ("Ascend950PR_9589", "Ascend950PR"),
        ("Ascend310P", "Ascend310P3"),
        ("310P", "Ascend310P3"),
        ("310b", "Ascend310B1"),
        ("910_93", "Ascend910_9391"),
        ("950", "Ascend950PR"),
        ("A2", "Ascend910B1"),
    ],
)
def test_names_and_aliases_in_any_case(spelling, name):
    assert load_profile(spelling).soc.name == name


def test_an_unknown_chip_suggests_the_nearest():
    with pytest.raises(InputError, match="did you mean Ascend910B1"):
        load_profile("Ascnd910B1")


def test_what_is_borrowed_from_another_chip_counts_as_assumed():
    key = "banks.write_delay_cycles"
    assert load_profile("Ascend910B1").entries[key].basis == "fitted"
    assert load_profile("Ascend310P3").entries[key].basis == "assumed"


def test_a_version_1_profile_overrides_what_it_extends():
    profile = load_profile(SAMPLE)
    soc = profile.soc
    assert (soc.name, soc.cores.cube, soc.buffers.ub_kib) == ("Half-A2", 12, 192)
    assert soc.hbm_peak_bytes_per_cycle == 800
    assert profile.entries["hbm.peak_gb_per_s"].source == "our own board"
    assert not soc.validated


def test_the_950_s_costs_of_an_earlier_profile_load_with_a_note(tmp_path):
    path = tmp_path / "old.toml"
    path.write_text(
        'extends = "Ascend950PR"\nnote = "Mine."\nclock_mhz = 2000\nbanks.shared_ports = true\n'
        "vector.call_cycles.add = 20\nvector.repeat_cycles.exp = [4, 2]\n"
    )
    soc = load_profile(path).soc
    assert soc.note.startswith("Mine. This profile's vector.call_cycles, vector.repeat_cycles had")
    assert (soc.clock_mhz, soc.registers) == (2000, load_profile("Ascend950PR").soc.registers)


def test_an_earlier_profile_that_gives_all_its_values_gets_the_pipeline_of_its_arch(tmp_path):
    path = tmp_path / "old.toml"
    path.write_text('extends = "Ascend910B1"\nbanks.shared_ports = false\n')
    assert (load_profile(path).soc.note, load_profile(path).soc.registers) == ("", None)
    path.write_text('extends = "Ascend910B1"\narch = "3510"\nbanks.shared_ports = true\n')
    assert load_profile(path).soc.registers == load_profile("Ascend950PR").soc.registers


def test_a_what_if_chip_changes_the_estimate(tmp_path):
    path = tmp_path / "slow.toml"
    path.write_text('extends = "atlas-a2"\nhbm.peak_gb_per_s = 879.5\n')
    usual, slow = (ascendsim.estimate("add", shape="4096x2048", soc=x) for x in ("atlas-a2", path))
    running = [launch.cycles - launch.launch_cycles for launch in (usual, slow)]
    assert running[1] == pytest.approx(2 * running[0], rel=0.1)
    assert "not validated" in slow.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_profile_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "chip.toml"
    path.write_text('# 昇腾\nextends = "910B1"\nclock_mhz = 900\n', encoding, newline="\r\n")
    assert load_profile(path).soc.clock_mhz == 900


def test_a_profile_extends_one_beside_it(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "910B1"\nclock_mhz = 900\n')
    (tmp_path / "top.toml").write_text('extends = "base.toml"\nl2.size_mib = 8\n')
    soc = load_profile(tmp_path / "top.toml").soc
    assert (soc.name, soc.clock_mhz, soc.l2.size_mib) == ("top", 900, 8)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("clock_mhz = -5", "clock_mhz: it should be greater than or equal to 1, got -5"),
        ("clock_mhz = nan", "clock_mhz: it should be a finite number"),
        ('buffers.ub_kib = "big"', "buffers.ub_kib: it should be a valid integer, got 'big'"),
        ("l2.size_mb = 3", "l2.size_mb: unknown key; did you mean l2.size_mib?"),
        ("cube.macs_per_cycle.flaot16 = 8", "flaot16: unknown key; did you mean float16?"),
        ("vector.call_cycles.epx = 8", "vector.call_cycles.epx: unknown key; did you mean exp?"),
        ("vector.read_passes.x = 2", "vector.read_passes takes "),
        ("paths.l0a_ub.latency_cycles = 2", "paths.l0a_ub: unknown key; did you mean"),
        ('borrows.atlas_a2 = ["vectors"]', "atlas_a2 has no vectors; did you mean vector?"),
        ("cores.cube = 5", "cores: a split chip has two vector cores to each cube core"),
        ("l2 = 3", "l2: expected a table, got 3"),
        ('clock_mhz = { value = 9, basis = "guessed" }', "clock_mhz: basis is one of documented"),
        ('clock_mhz = { basis = "assumed" }', "clock_mhz: expected the keys value, basis and"),
        ("clock_mhz = = 3", "is not valid TOML"),
        ("schema_version = 9", "schema_version: this ascendsim reads version 1, not 9"),
    ],
)
def test_a_broken_profile_names_file_key_and_reason(tmp_path, text, expected):
    path = tmp_path / "broken.toml"
    path.write_text(f'extends = "Ascend910B1"\n{text}\n')
    with pytest.raises(InputError) as raised:
        load_profile(path)
    assert str(raised.value).startswith(str(path))
    assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extends = "chip.toml"', "extends itself"),
        ('extends = "Ascend910Z"', "extends: unknown chip"),
        ('extends = "gone.toml"', "extends: there is no file"),
        ("clock_mhz = 1000", "missing"),
    ],
)
def test_a_broken_chain_of_profiles(tmp_path, text, expected):
    (tmp_path / "chip.toml").write_text(text)
    with pytest.raises(InputError, match=expected):
        load_profile(tmp_path / "chip.toml")


def test_a_type_may_be_spelt_as_on_the_command_line(tmp_path):
    (tmp_path / "c.toml").write_text('extends = "Ascend910B1"\ncube.macs_per_cycle.bf16 = 1024')
    rates = load_profile(tmp_path / "c.toml").soc.cube.macs_per_cycle
    assert (rates["bfloat16"], rates["float16"], "bf16" in rates) == (1024, 4096, False)


def test_the_later_way_to_give_hbms_peak_wins(tmp_path):
    (tmp_path / "c.toml").write_text('extends = "Ascend910B1"\nhbm.peak_bytes_per_cycle = 100.0')
    assert load_profile(tmp_path / "c.toml").soc.hbm_peak_bytes_per_cycle == 100


@pytest.mark.parametrize("setting", ["l2.fill_cost = 2.7", "paths.gm_l1.fill_cost = 0"])
def test_the_fill_cost_of_an_earlier_profile_loads_with_a_note(tmp_path, setting):
    (tmp_path / "c.toml").write_text(f'extends = "Ascend910B1"\n{setting}')
    soc, usual = load_profile(tmp_path / "c.toml").soc, load_profile("Ascend910B1").soc
    assert f"{setting.split()[0]} had no effect" in soc.note
    assert (soc.l2, soc.paths) == (usual.l2, usual.paths)


@pytest.mark.parametrize(
    ("chip", "setting", "reason"),
    [
        ("910B1", "paths.l1_l0a.row_cycles = 3", "only copies to or from GM"),
        ("910B1", "paths.l1_l0a.l2_cost = 2", "only copies to or from GM"),
        ("910B1", "paths.ub_gm.miss_bytes_per_cycle = 9", "only loads from GM"),
        ("910B1", "paths.gm_ub.nd2nz_row_cycles = 0", "only gm_l1"),
        ("310B1", "paths.gm_l1.nd2nz_row_cycles = 2", "cube.nd2nz"),
        ("310P3", "paths.gm_ub.shared_row_cycles = 1", "bypasses L2"),
        ("950PR", "l2.bank_conflict_cost = 0.5", "l2.bank_span_bytes"),
        ("950PR", "l2.bank_span_bytes = 1024", "l2.bank_conflict_cost"),
        ("310P3", "hbm.page_bytes = 1024", "hbm.burst_bytes"),
        ("910B1", "hbm.peak_bytes_per_cycle = 9\nhbm.peak_gb_per_s = 9", "given too"),
    ],
)
def test_a_key_of_the_memory_system_that_has_no_effect_is_refused(tmp_path, chip, setting, reason):
    (tmp_path / "c.toml").write_text(f'extends = "{chip}"\n{setting}')
    with pytest.raises(
        InputError, match=f"{setting.split()[0]}: it would have no effect.*{reason}"
    ):
        load_profile(tmp_path / "c.toml")
