"""The .data format: every section, uBPF's extensions, what people type, and bad files."""

import pytest

from conftest import BUILD, run_command

PROGRAM = "-- asm\nmov %r0, 3\nexit\n"
RESULT = "-- result\n3\n"
EXIT_BYTES = "95 00 00 00 00 00 00 00\n"
LOAD = "-- asm\nldxh %r0, [%r1+1]\nexit\n-- result\n3\n"
NO_EXIT = "-- asm\nmov %r0, 3\n"
NO_EXIT_REFUSAL = "slot 0: the last instruction is neither exit nor ja"


@pytest.fixture
def judge(runner, write, tmp_path):
    """judge(text) gives "VERDICT message" for a.data, whose neighbour must still pass."""

    def run(content):
        write("a.data", content.encode() if isinstance(content, str) else content)
        write("z.data", PROGRAM + RESULT)
        done = runner(".", cwd=tmp_path)
        assert done.verdicts["z.data"] == "PASS"
        assert done.status == (done.verdicts["a.data"] in ("FAIL", "ERROR"))
        return f"{done.verdicts['a.data']} {done.messages['a.data']}".strip()

    return run


@pytest.mark.parametrize(
    "content",
    [
        PROGRAM + RESULT,
        RESULT + PROGRAM,
        "\ufeff" + PROGRAM + RESULT,
        (PROGRAM + RESULT).replace("\n", "\r\n"),
        (PROGRAM + RESULT).replace("\n", "\r"),
        (PROGRAM + RESULT).replace("\n", " \t\n\n  ").replace(" %", "\t%"),
        (PROGRAM + RESULT).replace(" ", "\u00a0"),
        (PROGRAM + RESULT).upper(),
        (PROGRAM + RESULT).rstrip(),
        (PROGRAM + RESULT).replace("\n", " # a comment -- with dashes\n"),
        "A title, in no section\n" + PROGRAM + RESULT,
        "--asm\nmov r0, 3\nexit\n---- Result: ----\n0X03\n",
        "-- asm\nmov r0, 3\n" + RESULT + "-- asm\nexit\n",
        "-- c\nint f(int i) {\n--i;\n}\n-- description\nany\n-- no register offset\nany\n"
        + PROGRAM
        + RESULT,
        "-- asm\nnot assembled\n-- raw\n0x00000003000000b7\n0x95\n" + RESULT,
        "-- raw\n12884902071 149\n" + RESULT,
        "-- raw\nb7 00 00 00 03 00 00 00\n" + EXIT_BYTES + RESULT,
        "-- raw\n0xb7, 0x00, 0x00, 0x00, 0x03, 0x00, 0x00, 0x00,\n" + EXIT_BYTES + RESULT,
        LOAD + "-- mem\nff 03\n00\n",
        LOAD + "-- mem\n0xFF, 0x3, 0\n",
        LOAD + "-- mem\nff\n-- mem\n03 00\n",
        LOAD + "-- mem\n0x0000: ff03 00\n",
        PROGRAM + RESULT + "-- error\n",
        PROGRAM + RESULT + "-- can refuse\nwhy\n-- no jit\nwhy\n-- isa\nebpf\n",
    ],
)
def test_each_spelling_is_the_same_case(judge, content):
    assert judge(content) == "PASS"
    wrong = content.replace("3", "4", 1)
    assert wrong == content or judge(wrong).startswith("FAIL Plugin returned incorrect")


@pytest.mark.parametrize("result", ["-1", "-0x1", "18446744073709551615", "0xFFFFFFFFFFFFFFFF"])
def test_a_result_has_all_64_bits(judge, result):
    assert judge(f"-- asm\nmov r0, -1\nexit\n-- result\n{result}\n") == "PASS"
    assert judge(f"-- asm\nmov32 r0, -1\nexit\n-- result\n{result}\n").startswith("FAIL")


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        (NO_EXIT + "-- error\n", "PASS"),
        (NO_EXIT + f"-- error\n{NO_EXIT_REFUSAL}\n", "PASS"),
        (NO_EXIT + "-- error\nslot 0\n", "FAIL Plugin returned error code 1"),
        (NO_EXIT + "-- error pattern\nslot \\d+: the last\n", "PASS"),
        (NO_EXIT + "-- error pattern\n^the last\n", "FAIL Plugin returned error code 1"),
        (NO_EXIT + RESULT, "ERROR Plugin returned error code 1"),
        (NO_EXIT + RESULT + "-- error\n", "ERROR Plugin returned error code 1"),
        (NO_EXIT + RESULT + "-- can refuse\n", "SKIP Refused, as the test allows: slot 0"),
        (PROGRAM + "-- result\n4\n-- can refuse\n", "FAIL Plugin returned incorrect"),
        (PROGRAM + "-- error\n", "FAIL Plugin ran the program but an error was expected"),
        ("-- asm\nmov r11, 3\nexit\n-- error pattern\nno register r11\n", "PASS"),
        ("-- asm\nldxb r0, [r1+1]\nexit\n-- mem\n00\n-- error pattern\nbounds\n", "PASS"),
        (PROGRAM, "SKIP Test file expects neither a result nor an error."),
        (PROGRAM + "-- result\n", "SKIP Test file expects neither a result nor an error."),
        ("", "SKIP Test file has no BPF instructions."),
        (PROGRAM + RESULT + "-- reload\n", "SKIP Only uBPF's own test tool can follow '-- reload'"),
        (RESULT + "-- pyelf\nparts = 1\n", "SKIP Only uBPF's own test tool can follow '-- pyelf'"),
    ],
)
def test_an_expectation_is_met_only_by_what_it_names(judge, content, verdict):
    assert judge(content).startswith(verdict)


@pytest.mark.parametrize(
    ("after", "verdict"),
    [("00 05", "PASS"), ("00 06", "FAIL Plugin returned incorrect memory[1..1] 05 expected 06")],
)
def test_the_memory_afterwards_is_an_expectation_by_itself(judge, after, verdict):
    assert judge(f"-- asm\nstb [r1+1], 5\nexit\n-- mem\n0 0\n-- contents after\n{after}") == verdict


def test_a_named_group_selects_the_case(runner, case, tmp_path):
    case("a.data", "mov r0, 1; exit", result=1, conformance_group="abi")
    assert runner(tmp_path).verdicts == {"a.data": "PASS"}
    assert runner(tmp_path, "--exclude_groups", "abi").verdicts == {"a.data": "SKIP"}


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (PROGRAM + "-- reslut\n3\n", 4, "unknown section '-- reslut'"),
        (PROGRAM + "-- result 3\n", 4, "a header is a name alone"),
        ("mov r0, 3\nexit\n" + RESULT, 1, "this text is in no section"),
        (PROGRAM + "-- result\n1f\n", 5, "hexadecimal starts with 0x"),
        (PROGRAM + "-- result\n3 apples\n", 5, "is not a number"),
        (PROGRAM + "-- result\n3.0\n", 5, "is not a number"),
        (PROGRAM + "-- result\n0x10000000000000003\n", 5, "does not fit in 64 bits"),
        (PROGRAM + RESULT + RESULT, 7, "a second result"),
        (LOAD + "-- mem\n00\n0x103\n", 8, "'0x103' is not a hexadecimal byte"),
        (LOAD + "-- mem\n00 0003\n", 7, "'0003' is not one hexadecimal byte"),
        (LOAD + "-- mem\n00 03 00 zz\n", 7, "'zz' is not a hexadecimal byte"),
        (LOAD + "-- mem\n00 -3\n", 7, "'-3' is not a hexadecimal byte"),
        (LOAD + "-- mem\n0 3 0\n-- contents after\n0\n", 8, "but the memory has 3"),
        (LOAD + "-- mem\n00 01: 00 03 00\n", 7, "'00 01:' is not an address"),
        (LOAD + "-- mem\nff:000300\n", 7, "'ff:' is not an address"),
        (NO_EXIT + "-- error\nthis\n-- error pattern\nthat\n", 5, "not both"),
        ("-- elf @ z.data\n-- elf @ z.data\n", 2, "a second ELF file"),
        ("-- raw\n95 00 00 00\n" + RESULT, 2, "the line has 4 bytes"),
        ("-- raw\n0000000000000095\n" + RESULT, 2, "ambiguous"),
        (PROGRAM + "-- error pattern\n(\n", 4, "bad regular expression"),
        (PROGRAM + RESULT + "-- conformance group\nbase128\n", 7, "'base128'"),
        (PROGRAM + RESULT + "-- isa\nx86\n", 7, "x86"),
        (PROGRAM + RESULT + "-- compute units\n2\n", 6, "is for sBPF"),
        ("-- asm\nexit\nmov r12, 3\n" + RESULT, 3, "unknown register 'r12'"),
        ("-- asm\nmvo r0, 3\n-- error\n", 2, "unknown mnemonic"),
        ("-- asm @\n" + RESULT, 1, "no file is named"),
        ("-- asm @ missing.asm\n" + RESULT, 1, "missing.asm: No such file"),
        ("-- asm @ .\n" + RESULT, 1, ""),
        ("-- elf\n" + RESULT, 1, "name the object"),
        ("-- elf @ z.data\n" + RESULT, 1, "not an ELF object"),
    ],
)
def test_a_bad_file_is_an_error_with_line_and_cause(judge, content, line, cause):
    verdict = judge(content)
    assert verdict.startswith(f"ERROR ./a.data:{line}: ")
    assert cause in verdict


@pytest.mark.parametrize("content", [(PROGRAM + RESULT).encode("utf-16"), b"\x7fELF\x02\x01\0"])
def test_a_file_that_is_not_text_is_an_error(judge, content):
    assert "save it as UTF-8 text" in judge(content)


def test_a_file_past_the_limit_is_refused(runner, tmp_path):
    with open(tmp_path / "a.data", "wb") as sparse:
        sparse.truncate(1 << 40)
    assert "larger than the limit of" in runner(tmp_path).messages["a.data"]


def test_sections_can_come_from_files(judge, write):
    write("parts/load.asm", "\ufeffldxb r0, [r1+1]\r\nexit\r\n".encode())
    write("parts/my memory.hex", "0000: 0003\n")
    assert judge("-- asm @ parts/load.asm\n-- mem @ parts/my memory.hex\n" + RESULT) == "PASS"


def test_an_error_in_an_included_file_names_that_file(judge, write):
    write("bad.asm", "exit\nmvo r0, 1\n")
    assert judge("-- asm @ bad.asm\n" + RESULT).startswith("ERROR bad.asm:2: unknown mnemonic")


@pytest.mark.parametrize("name", ["../private", "link", "{folder}/private"])
def test_a_test_cannot_include_what_is_outside_its_tree(runner, write, tmp_path, name):
    write("private", "not for reports")
    write("suite/a.data", f"-- asm @ {name.format(folder=tmp_path)}\n{RESULT}")
    (tmp_path / "suite/link").symlink_to("../private")
    run = runner(tmp_path / "suite", cwd=BUILD)
    assert "is outside the test tree" in run.messages["a.data"]
    assert "not for reports" not in run.stdout


@pytest.mark.parametrize(("tree", "cwd"), [("suite", "."), (".", "suite"), ("../suite/", "other")])
def test_the_rerun_of_a_test_that_includes_from_above_works(runner, write, tmp_path, tree, cwd):
    write("other/private", "mov r0, 9\nexit\n")
    write("suite/common.asm", "mov r0, 2\nexit\n")
    write("suite/sub/a.data", "-- asm @ ../common.asm\n-- result\n1\n")
    write("suite/sub/b.data", "-- asm @ ../../other/private\n-- result\n9\n")
    reports = ["--json", tmp_path / "r.json", "--junit", tmp_path / "r.xml"]
    run = runner(tree, *reports, cwd=tmp_path / cwd)
    assert run.verdicts == {"a.data": "FAIL", "b.data": "ERROR"}
    assert runner("merge", tmp_path / "r.json").stdout == run.stdout
    command = run.stdout.split("rerun: ")[1].splitlines()[0]
    assert command in (tmp_path / "r.xml").read_text()
    again = run_command("sh", "-c", command, cwd=tmp_path / cwd)
    assert again.messages == {"a.data": run.messages["a.data"]}
    escape = run_command("sh", "-c", command.replace("a.data", "b.data"), cwd=tmp_path / cwd)
    assert "is outside the test tree" in escape.messages["b.data"]


def test_an_instruction_after_a_semicolon_is_not_dropped(runner, write, tmp_path):
    write("a.data", "-- asm\nmov r0, 1; add r0, 1\nexit\n-- result\n1\n")
    write("b.data", "-- asm\nmov r0, 1 ; add one\n; add r0, 1\nexit // or; exit\n-- result\n1\n")
    run = runner(tmp_path)
    assert run.verdicts == {"a.data": "ERROR", "b.data": "PASS"}
    assert "a.data:2: an instruction follows ';'" in run.messages["a.data"]


def test_nor_is_one_after_a_call_in_sbpf(judge):
    verdict = judge("-- isa\nsbpf-v3\n-- asm\ncall f; mov r0, 1\nf: exit\n-- result\n0\n")
    assert "a.data:4: an instruction follows ';'" in verdict


def test_an_included_text_cannot_open_a_section(judge, write):
    write("words", "one\n-- result\n")
    assert judge(NO_EXIT + "-- error @ words\n").startswith("ERROR words:2: an included file")


def test_sbpf_assembly_is_linked_beside_an_empty_raw_section(judge):
    program = "-- asm\ncall f\nexit\nf: mov r0, 3\nexit\n"
    assert judge("-- isa\nsbpf-v0\n-- raw\n" + program + RESULT) == "PASS"


@pytest.mark.parametrize("isa", ["ebpf", "sbpf-v0"])
def test_an_unknown_register_can_be_exported_whatever_is_expected(runner, write, tmp_path, isa):
    test = write("a.data", f"-- isa\n{isa}\n-- raw\n0x0cb7\n0x95\n" + RESULT)
    runner("export", test, "--output", tmp_path / "out")
    assert runner(tmp_path / "out").messages == runner(test).messages
