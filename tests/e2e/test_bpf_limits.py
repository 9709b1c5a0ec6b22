"""eBPF and sBPF input at and past the limits of docs/limits.md, under a cap of 1 GiB."""

import struct

import pytest

from conftest import BUILD, RUNNER, limit_resources, run_command

MIB = 2**20
SLOTS = 2**21
slow = pytest.mark.slow
EXIT = "-- asm\nexit\n"
SBPF = "-- isa\nsbpf-v0 sbpf-v1 sbpf-v2 sbpf-v3 sbpf-v4\n"
SWEEP = "version 1\ndialect ebpf\n"
NEG = "sweep operation\neach form neg\n"


@pytest.fixture
def capped(runner, tmp_path):
    return lambda *words, **options: runner(
        *words, cwd=tmp_path, preexec_fn=limit_resources, **options
    )


def rows(size):
    return ("5a " * 15 + "5a\n") * (size // 16)


def labels(count):
    return "".join(f"l{number}:\n" for number in range(count))


PAST = {
    "slots": ("a.data", lambda: "-- asm\n" + "exit\n" * (SLOTS + 1), f"limit of {SLOTS} slots"),
    "raw slots": ("a.data", lambda: "-- raw\n" + "0\n" * (SLOTS + 1), f"limit of {SLOTS} slots"),
    "one line": ("a.data", lambda: "-- raw\n" + "149 " * (3 * SLOTS), "limit of 32 MiB"),
    "sections": ("a.data", lambda: EXIT * 10_001, "limit of 10000 sections"),
    "text": ("a.data", lambda: EXIT + "-- cause\n" + "why\n" * 20_000, "limit of 64 KiB"),
    "includes": ("a.data", lambda: "-- c @ a.data\n" * 9_999, "limit of 128 MiB"),
    "regions": ("a.data", lambda: SBPF + EXIT + "-- regions\n" + "0 0\n" * 1025, "1024 regions"),
    "instr regions": ("v0/a.instr", lambda: "region_boundary=0 " * 1025, "limit of 1024 regions"),
    "instr": ("v0/a.instr", lambda: " " * (16 * MIB + 1), "limit of 16 MiB"),
    "sweep": ("a.sweep", lambda: SWEEP + " " * MIB, "limit of 1 MiB"),
    "sweeps": ("a.sweep", lambda: SWEEP + NEG * 1001, "limit of 1000 sweeps"),
    "range": ("a.sweep", lambda: SWEEP + NEG + "each left 0..100000", "at most 100000 values"),
    "values": (
        "a.sweep",
        lambda: SWEEP + "list x 1..999\n" * 9000 + NEG + "each left" + " $x" * 9000,
        "limit of 100000 values",
    ),
    "dialects": ("a.sweep", lambda: SWEEP + "dialect" + " sbpf-v0" * 9000, "named twice"),
    "program": (
        "a.sweep",
        lambda: SWEEP + NEG + "with left 1..30000\nwith dst r2..r9\nwith origin constant",
        "the program is too long",
    ),
}
FAR_PAST = {
    "labels": ("a.data", lambda: "-- asm\n" + labels(SLOTS + 1), f"limit of {SLOTS} labels"),
    "memory": ("a.data", lambda: EXIT + "-- mem\n" + "0\n" * (120 * MIB), "limit of 32 MiB"),
    "functions": ("a.data", lambda: SBPF + "-- functions\n" + "0 " * (120 * MIB), "of 32 MiB"),
}


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [pytest.param(*row, id=key) for key, row in PAST.items()]
    + [pytest.param(*row, id=key, marks=slow) for key, row in FAR_PAST.items()],
)
def test_a_file_past_a_limit_is_an_error_and_the_run_goes_on(
    capped, write, case, name, make, message
):
    write(name, make().encode())
    case("z.data", "mov r0, 1; exit", result=1)
    run = capped(".")
    base_name = name.split("/")[-1]
    assert run.verdicts == {base_name: "ERROR", "z.data": "PASS"}
    assert message in run.messages[base_name]


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"", f"limit of {SLOTS} slots"),
        (b"\x7fELF", "the ELF object is larger than the limit of 32 MiB"),
        (b"\x7fELF".ljust(18, b"\0") + b"\x07\x01", "larger than the limit of 32 MiB"),
    ],
)
def test_a_program_past_a_limit_is_not_disassembled(capped, write, start, message):
    run = capped("disasm", write("large", start.ljust(32 * MIB + 8, b"\0")))
    assert (run.status, run.stdout) == (1, "")
    assert message in run.stderr


def test_an_object_whose_sections_overlap_is_refused(capped, write):
    whole = capped("asm", "--elf", stdin="exit\n" * 100_000).output
    (table,) = struct.unpack_from("<Q", whole, 40)
    relocations = struct.pack("<IIQQQQIIQQ", 0, 9, 0, 0, 1, 800_000, 2, 3, 8, 16)
    many = whole[:60] + struct.pack("<H", 60_004) + whole[62:] + relocations * 60_000
    assert len(whole) == table + 4 * 64
    assert "sections overlap" in capped("disasm", write("a.o", many)).stderr


def backward_chain(count):
    """Each block jumps to the one before it, and the first returns `count`."""
    blocks = "".join(f"b{n + 1}: add r0, 1\nja b{n}\n" for n in range(count))
    return f"mov r0, 0\nja32 b{count}\nb0: exit\n{blocks}"


@pytest.mark.parametrize("blocks", [20_000, pytest.param(SLOTS // 2 - 2, marks=slow)])
def test_every_command_takes_a_long_program(capped, write, tmp_path, blocks):
    test = write("a.data", f"-- asm\n{backward_chain(blocks)}-- result\n{blocks}\n".encode())
    assert capped(test).verdicts == capped(test, "--elf", "true").verdicts == {"a.data": "PASS"}
    assert f"result: r0 = {blocks:#x} ".encode() in capped("trace", test).output[-100:]
    code = capped("asm", "--raw", test).output
    assert capped("asm", "--raw", stdin=capped("disasm", stdin=code).output).output == code
    assert capped("export", test, "--output", "out").status == 0
    assert capped("asm", "--raw", tmp_path / "out/a.data").output == code


def test_a_long_program_is_reduced(capped, write, plugin_folder):
    source = backward_chain(4000).replace("b77: add r0, 1", "b77: neg r0")
    faulty = plugin_folder(BUILD / "tests/faulty_model")
    test = write("a.data", f"-- asm\n{source}")
    reduced = capped("reduce", test, "--plugin_path", faulty, "--plugin_options", "--in neg").stdout
    assert "-- cause\n`neg`\n" in reduced
    assert len(reduced.splitlines()) < 20


@slow
def test_a_long_sbpf_program_of_indirect_calls_and_dirt_is_reduced(capped, write, plugin_folder):
    dirty_add = ".slot 0x0000000100070007\n"
    calls = ("callx r6\n" + dirty_add) * 5000
    source = f"lddw r6, 0x100000018\nja +1\nexit\n{calls}xor r0, 5\nexit\n"
    faulty = plugin_folder(BUILD / "tests/faulty_sbpf")
    test = write("a.data", f"-- isa\nsbpf-v3\n-- asm\n{source}")
    reduced = capped("reduce", test, "--plugin_path", faulty, "--plugin_options", "--in xor").stdout
    assert "-- cause\n`xor`\n" in reduced
    assert len(reduced.splitlines()) < 40


@slow
@pytest.mark.parametrize("isa", ["", SBPF])
def test_the_largest_memory_is_run_and_checked(capped, write, isa):
    memory = rows(32 * MIB)
    program = f"{isa}-- asm\nmov r0, r2\nexit\n-- result\n{32 * MIB}\n"
    test = write("a.data", f"{program}-- mem\n{memory}-- contents after\n{memory}".encode())
    assert set(capped(test).verdicts.values()) == {"PASS"}


@slow
def test_a_file_of_many_short_lines_costs_no_more_than_its_text(capped, write):
    test = write("a.data", b"-- asm\nmov r0, 1\nexit\n" + b";\n" * (120 * MIB) + b"-- result\n1\n")
    assert capped(test).verdicts == {"a.data": "PASS"}


@slow
def test_a_sweep_of_a_million_cases_runs_in_64_mib(write):
    if b"__asan_init" in RUNNER.read_bytes():
        pytest.skip("a sanitizer needs more")
    sweep = "sweep operation\neach form add-reg\neach left 1..500\neach right 1..1000\n"
    test = write("a.sweep", SWEEP + sweep + sweep.replace("add", "sub"))
    run = run_command("sh", "-c", 'ulimit -d 65536; "$@" | tail -n 1', "sh", RUNNER, test)
    assert run.stdout == "Passed 1000000 out of 1000000 tests.\n"
