"""asm, disasm and trace, and objects that clang compiled."""

import random
import shutil
import struct

import pytest

from conftest import plugin_executable, run_command

HEX = "b7 00 00 00 03 00 00 00 95 00 00 00 00 00 00 00"
TEXT = "mov %r0, 3\nexit\n"


def slot(opcode, dst=0, src=0, offset=0, imm=0):
    return struct.pack("<BBhi", opcode, src << 4 | dst, offset, imm)


def every_opcode_with_varied_fields():
    """Valid instructions of every form, among many more slots that are none."""
    chance = random.Random(0)
    immediates = [0, 1, 16, 32, 64, 0x40, 0x41, 0x50, 0x51, 0xA0, 0xA1, 0xE1, 0xF1, 0x100, 0x110]
    slots = [
        slot(opcode, dst, src, offset, imm) + (slot(0) if opcode == 0x18 else b"")
        for opcode in range(256)
        for dst, src in [(0, 0), (0, 1), (0, 2), (9, 0), (15, 15), *((3, n) for n in range(1, 7))]
        for offset, imm in [(offset, 0) for offset in (1, 8, 16, 32, -32768)]
        + [(0, imm) for imm in immediates]
        + [(1, -(2**31))]
    ]
    return b"".join(slots) + chance.randbytes(8000)


@pytest.mark.parametrize("form", ["--hex", "--raw", "--elf"])
@pytest.mark.parametrize("annotate", ["false", "true"])
def test_any_bytecode_survives_the_round_trip(runner, form, annotate):
    code = every_opcode_with_varied_fields()
    text = runner("disasm", "--annotate", annotate, stdin=code).output
    assert runner("asm", "--raw", stdin=text).output == code
    encoded = runner("asm", form, stdin=text).output
    assert runner("disasm", "--annotate", annotate, stdin=encoded).output == text


def test_the_round_trip_meets_every_form(runner, write):
    text = runner("disasm", stdin=every_opcode_with_varied_fields()).stdout
    test = write("a.data", f"-- asm\n{text}-- error\n")
    output = runner(test, "--list_unused_instructions").stdout
    assert "Instructions not used by tests:\nTest results:" in output


def test_input_comes_from_anywhere(runner, write, case, tmp_path):
    source, test = write("a.asm", TEXT), case("a.data", "mov r0, 3; exit", result=3)
    for words in [source], ["--file", source], [test], ["--stdin"], ["-"], []:
        assert runner("asm", *words, stdin=TEXT).stdout == HEX + "\n"
    listing = write("a.hex", "\ufeff0xB7, 0x00, 0x00, 0x00,\r\n03000000 # 3\r\n9500000000000000")
    for words in [listing], ["--program", HEX], ["--file", test], []:
        assert runner("disasm", *words, stdin=HEX).stdout == TEXT


@pytest.mark.parametrize(
    ("words", "stdin", "status", "message"),
    [
        ("asm", "exit\nmvo r0, 1", 1, "stdin:2: unknown mnemonic"),
        ("asm", "# nothing", 2, "holds no instructions"),
        ("asm --raw --elf", TEXT, 2, "only one of"),
        ("asm a b", "", 2, "give one input"),
        ("asm nowhere", "", 2, "nowhere: No such file"),
        ("disasm", HEX[:-3], 1, "15 bytes"),
        ("disasm", HEX.encode("utf-16"), 1, "save it as UTF-8"),
        ("disasm --entry main", HEX, 1, "--entry is for an ELF object"),
        ("disasm --program 9500000000000000 other", "", 2, "give one input"),
        ("disasm", "b7 0g", 1, "line 1"),
        ("disasm", "\x7fELF\x02\x01\x01", 1, "ELF object"),
    ],
)
def test_bad_input_leaves_the_output_file_alone(runner, write, words, stdin, status, message):
    output = write("output", "precious")
    run = runner(*words.split(), "--output", output, stdin=stdin)
    assert (run.status, output.read_text()) == (status, "precious")
    assert message in run.stderr


@pytest.mark.parametrize("command", ["asm", "disasm"])
def test_the_output_does_not_replace_the_input(runner, case, command):
    path = case("a.data", "mov r0, 1; exit", result=1)
    before = path.read_text()
    run = runner(command, path, "--output", "a.data", cwd=path.parent)
    assert (run.status, path.read_text()) == (2, before)


def test_a_trace_shows_each_step_and_the_end(runner, case):
    program = "mov r0, 2; again: sub r0, 1; stxb [r1], r0; jgt r0, 0, again; mov r0, 9; exit"
    lines = runner("trace", case("a.data", program, mem="ff ee")).stdout.splitlines()
    assert lines[0] == "entry: r1 = 0x400000000 r2 = 2 r10 = 0x200001000"
    assert [line.split()[0] for line in lines[1:-3]] == [f"{pc}:" for pc in "012312345"]
    assert lines[2].split() == ["1:", "sub", "%r0,", "1", "r0", "=", "0x1"]
    assert lines[-3:] == ["result: r0 = 0x9 after 9 steps", "memory:", "00 ee"]


@pytest.mark.parametrize(
    ("program", "end"),
    [
        ("ldxb r0, [r10]; exit", "fault: slot 0: ldxb of 1 bytes at 0x200001000 is out of bounds"),
        ("ja +1; exit", "rejected: slot 0: the target is outside the program"),
    ],
)
def test_a_trace_ends_with_the_refusal(runner, case, program, end):
    assert runner("trace", case("a.data", program)).stdout.splitlines()[-1] == end


def test_only_an_object_is_traced_from_standard_input(runner):
    program = runner("asm", "--elf", stdin=TEXT).output
    assert "result: r0 = 0x3 " in runner("trace", "-", stdin=program).stdout
    assert "give a test file by its name" in runner("trace", "-", stdin=f"-- asm\n{TEXT}").stderr


@pytest.fixture
def compiled(write):
    """compiled(source, *flags) returns the path of clang's object."""
    if not shutil.which("clang"):
        pytest.skip("needs clang")

    def build(source, *flags):
        path = write("program.c", "#define APART __attribute__((noinline))\n" + source)
        words = "-target", "bpf", "-O2", *flags, "-c", path, "-o", path.with_suffix(".o")
        done = run_command("clang", *words)
        assert done.status == 0, done.stderr
        return path.with_suffix(".o")

    return build


CALLS = """
    static APART long square(long x) { return x * x; }
    static APART __attribute__((used)) long unused(long x) { return x - 1; }
    APART long plus_square(long x, long y) { return x + square(y); }
    __attribute__((section("xdp"))) long entry(unsigned char *memory)
    {
        return plus_square(memory[0], memory[1]) + square(memory[2]);
    }
"""


@pytest.mark.parametrize(
    "flags", ["", "-g", "-O0", "-mcpu=v3", "-ffunction-sections", "-D__attribute__(x)="]
)
def test_an_object_with_local_calls_runs(runner, compiled, write, flags):
    program = compiled(CALLS, *flags.split())
    test = write("a.data", f"-- elf @ {program.name}\n-- mem\n01 02 03\n-- result\n14\n")
    for plugin in "model", plugin_executable("model"):
        assert runner(test, "--plugin_path", plugin).messages == {"a.data": ""}
    assert "result: r0 = 0xe " in runner("trace", program, "--memory", "01 02 03").stdout


def test_only_a_runtime_with_a_loader_can_refuse_an_object(runner, write, require_plugin):
    write("a.o", runner("asm", "--elf", stdin=TEXT).output[:-40])
    test = write("a.data", "-- elf @ a.o\n-- error\n")
    assert runner(test).verdicts == {"a.data": "SKIP"}
    assert runner(test, "--plugin_path", plugin_executable("model")).verdicts == {"a.data": "ERROR"}
    require_plugin("ubpf")
    assert runner(test, "--plugin_path", "ubpf").verdicts == {"a.data": "PASS"}


def test_an_object_with_local_calls_runs_on_linux(runner, compiled, write, root, require_plugin):
    require_plugin("kernel")
    test = write("a.data", f"-- elf @ {compiled(CALLS).name}\n-- mem\n01 02 03\n-- result\n14\n")
    assert runner(test, "--plugin_path", "kernel").messages == {"a.data": ""}


def test_a_jump_into_another_function_is_linked_too(runner, compiled):
    functions = {"last": "r0 = 7; exit", "unused": "r0 = 1; exit", "main": "goto .Llast"}
    lines = [
        f".type {name},@function; {name}: .L{name}: {code}" for name, code in functions.items()
    ]
    source = "; ".join(lines).replace("; ", "\\n")
    assert "result: r0 = 0x7 " in runner("trace", compiled(f'asm("{source}");')).stdout


def test_the_entry_is_chosen_by_name_and_never_guessed(runner, compiled):
    program = compiled("int one(void) { return 1; }\nint three(void) { return 3; }")
    assert "choose one of: one three" in runner("disasm", program).stderr
    assert runner("disasm", program, "--entry", "three").stdout == TEXT
    assert "has no function 'two'" in runner("disasm", program, "--entry", "two").stderr


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("long count; long main(void) { return count; }", "", "refers to count"),
        ("long other(void); long main(void) { return other(); }", "", "refers to other"),
        ("int main(void) { return 0; }", "-target bpfeb", "compile with -target bpfel"),
        ("int main(void) { return 0; }", "-target aarch64", "compile with -target bpf"),
    ],
)
def test_an_object_that_cannot_be_linked_is_explained(runner, compiled, source, flags, message):
    run = runner("disasm", compiled(source, *flags.split()))
    assert (run.status, run.stdout) == (1, "")
    assert message in run.stderr


def test_a_damaged_object_does_not_end_the_run(runner, compiled, write, tmp_path):
    whole = compiled(CALLS).read_bytes()
    for at in range(len(whole)):
        write(f"{at}.o", whole[:at] + bytes([whole[at] ^ 0x88]) + whole[at + 1 :])
        write(f"{at}.data", f"-- elf @ {at}.o\n")
    verdicts = runner(tmp_path).verdicts
    assert (len(verdicts), set(verdicts.values())) == (len(whole), {"ERROR", "SKIP"})


def test_an_object_that_is_cut_short_is_an_error(runner, compiled, write, tmp_path):
    whole = compiled(CALLS).read_bytes()
    sizes = range(1, len(whole), 13)
    for size in sizes:
        write(f"{size}.o", whole[:size])
        write(f"{size}.data", f"-- elf @ {size}.o\n-- mem\n01 02 03\n-- result\n14\n")
    assert list(runner(tmp_path).verdicts.values()) == ["ERROR"] * len(sizes)
