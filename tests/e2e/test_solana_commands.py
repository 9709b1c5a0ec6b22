"""solana-conformance's commands, and the forms of Solana's files."""

import os
import random
import shutil
import struct

import pytest
import solana_helpers as sol
from solana_helpers import FAULT, account, features, field, files_in, fixture, mock, totals

GOOD = fixture(field(6, 7), field(4, 7))
BUGGY = field(5, b"\0\0\xff")  # on which the faulty mock is wrong


@pytest.fixture
def command(runner, tmp_path):
    """command(name, *flags) goes from tmp_path/in to tmp_path/out."""

    def run(name, *flags, source="in", to="out", **options):
        return runner(name, "-i", tmp_path / source, "-o", tmp_path / to, *flags, **options)

    return run


def test_run_tests_keeps_cases_apart_and_the_users_files(command, write, tmp_path):
    write("in/x/case.instrctx", BUGGY)
    write("in/y/case.instrctx", field(6, 7))
    write("in/y/notes.md", "no case")
    write("out/mine.txt", "mine")
    targets = {"SOLFUZZ_TARGET": str(mock()), "FIREDANCER_TARGET": str(mock("faulty"))}
    run = command("run-tests", "-sf", "-ss", "-p2", "-l", "5", env={**os.environ, **targets})
    assert (run.status, totals(run)) == (1, (1, 1, 0))
    assert "Total test cases: 2\n" in run.stdout
    assert files_in(tmp_path / "out") == [
        "failed_protobufs/x/case.instrctx",
        "faulty/x/case.txt",
        "mine.txt",
        "plain/x/case.txt",
        "successful_protobufs/y/case.instrctx",
    ]
    rule = "\n" + "-" * 20 + "\n"
    log = f'x/case:\nreturn_data: "0000fe"\n{rule}y/case:\ncu_avail: 7\n{rule}'
    assert (tmp_path / "out/faulty/x/case.txt").read_text() == log


def test_logs_come_in_chunks_and_can_hold_only_failures(command, write, tmp_path):
    for name in "abcd":
        write(f"in/{name}.instrctx", field(6, 7) if name == "a" else BUGGY)
    targets = ["-s", mock(), "-t", mock(), "-t", mock("faulty")]
    assert totals(command("run-tests", *targets, "-f", "-ch", "2")) == (1, 3, 0)
    logs = [f"{side}/{first}.txt" for side in ("faulty", "plain-2", "plain") for first in "bd"]
    assert files_in(tmp_path / "out") == logs
    assert totals(command("run-tests", *targets, "-fe")) == (1, 1, 0)


def test_create_fixtures_sends_and_keeps_the_original_bytes(command, write, tmp_path):
    context = field(6, 7) + field(77, b"unknown") + field(1, sol.SYSTEM_KEY)
    write("in/a.instrctx", context)
    write("in/a.txnctx", field(sol.ANSWER, field(1, 1)))
    assert command("create-fixtures", "-s", mock()).status == 0
    assert (tmp_path / "out/a.fix").read_bytes() == fixture(context, field(4, 7))
    assert b"sol_compat_txn_execute_v1" in (tmp_path / "out/a.txnctx.fix").read_bytes()
    command("create-fixtures", "-s", mock(), "-g", "-r", to="text")
    assert files_in(tmp_path / "text") == ["system/a.fix.txt", "unknown/a.fix.txt"]
    assert totals(command("exec-fixtures", "-t", mock(), source="text", to="logs")) == (2, 0, 0)


def test_an_output_does_not_replace_another_input(command, write, tmp_path):
    write("in/a.bin", field(6, 1))
    write("in/a.fix", GOOD)
    assert command("create-fixtures", "-s", mock(), "-h", "InstrHarness", to="in").status == 0
    assert (tmp_path / "in/a.fix").read_bytes() == GOOD
    assert (tmp_path / "in/a.bin.fix").read_bytes() == fixture(field(6, 1), field(4, 1))


def test_keep_passing_keeps_what_all_agree_on(command, write, tmp_path):
    write("in/bad.instrctx", BUGGY)
    write("in/good.instrctx", field(6, 7))
    assert command("create-fixtures", "-s", mock(), "-t", mock("faulty"), "-k").status == 0
    assert files_in(tmp_path / "out") == ["good.fix"]


def test_regenerating_edits_features_and_spares_what_fails(command, write):
    stale = write("in/a.fix", fixture(field(6, 7) + features(9, 8, 1), b""))
    crashing = fixture(field(FAULT, sol.ABORT), field(4, 1))
    spared = write("in/b.fix", crashing)
    before = stale.read_bytes()
    edits = ["-t", mock("faulty"), "-f", "3", "-r", "8", "-k", "9/2"]
    assert "1 changed" in command("regenerate-fixtures", *edits, "-d", to="in").stdout
    assert stale.read_bytes() == before
    with stale.open("rb") as reader:
        assert command("regenerate-fixtures", *edits, to="in").status == 1
        assert reader.read() == before
    assert stale.read_bytes() == fixture(field(6, 7) + features(1, 2, 3), field(4, 7))
    assert spared.read_bytes() == crashing


def test_a_feature_is_the_start_of_its_key(command, write, tmp_path):
    write("in/a.fix", fixture(features(1, 0x0101010101010101), b""))
    assert command("regenerate-fixtures", "-t", mock(), "-r", sol.ONES).status == 0
    assert (tmp_path / "out/a.fix").read_bytes() == fixture(features(1), b"")
    for key in ("0OIl", "-1"):
        assert "not a key in base58" in command("regenerate-fixtures", "-f", key).stderr


def test_mass_regeneration_copies_the_rest(command, write, tmp_path):
    stale = fixture(field(6, 7), b"")
    write("in/instr/fixtures/system/a.fix", stale)
    write("in/instr/old/a.fix", stale)
    write("in/run.sh", "true").chmod(0o755)
    hidden = [".github/ci.yml", "instr/fixtures/._a.fix", "old/.lockstep-ignore", "old/b.fix"]
    for name in [*hidden, ".git/HEAD"]:
        write(f"in/{name}", "text")
    assert command("mass-regenerate-fixtures", "-t", mock()).status == 0
    assert set(files_in(tmp_path / "in")) - set(files_in(tmp_path / "out")) == {".git/HEAD"}
    assert (tmp_path / "out/instr/fixtures/system/a.fix").read_bytes() == GOOD
    assert (tmp_path / "out/instr/old/a.fix").read_bytes() == stale
    assert os.access(tmp_path / "out/run.sh", os.X_OK)


def test_record_changes_only_the_output_of_a_text(runner, write):
    start = '# Mine.\nmetadata { fn_entrypoint: "sol_compat_instr_execute_v1" }\n'
    start += "input { cu_avail: 7 }  # seven\n"
    path = write("a.fix.txt", start + "output { result: 1 }\n# The end.\n")
    run = runner("record", path, "--reference", "sol_compat", "--reference_options", mock())
    assert run.status == 0
    assert path.read_text() == start + "output {\n  cu_avail: 7\n}\n# The end.\n"


COMMENTED = (
    'metadata { fn_entrypoint: "sol_compat_instr_execute_v1" }\ninput { cu_avail: 7 }  # seven\n'
)


@pytest.mark.parametrize(
    "words", [["regenerate-fixtures", "-t"], ["create-fixtures", "-r", "-s"]], ids=range(2)
)
def test_new_effects_leave_the_rest_of_a_text_alone(command, write, words):
    path = write("in/a.fix.txt", COMMENTED + "output {\n  result: 1  # stale\n}\n")
    assert command(*words, mock(), to="in").status == 0
    assert path.read_text() == COMMENTED + "output {\n  cu_avail: 7\n}\n"


def test_no_text_is_replaced_by_one_without_its_comments(command, write):
    text = write("in/a.fix.txt", COMMENTED)
    context = write("contexts/a.instrctx", "cu_avail: 7\n# The end.")
    adding = ["regenerate-fixtures", "-t", mock(), "-f", "2"]
    for run in (
        command(*adding, to="in"),
        command("encode-protobufs", source=context, to="contexts"),
    ):
        assert run.status == 1
        assert "would lose its comments" in run.stdout
    assert (text.read_text(), context.read_text()) == (COMMENTED, "cu_avail: 7\n# The end.")
    assert command(*adding).status == 0
    write("in/a.fix.txt", "# A heading stays.\n" + COMMENTED.replace("# seven", ""))
    assert command(*adding, to="in").status == 0


def test_an_earlier_runs_output_is_no_input(command, write, tmp_path):
    write("in/a.fix", GOOD)
    write("in/results-of-mine/b.fix", GOOD)
    for _ in range(2):
        run = command("exec-fixtures", "-t", mock(), "-ss", to="in/results")
        assert (run.status, totals(run)) == (0, (2, 0, 0))
    assert run.stderr == f"2 files in the output folder {tmp_path}/in/results are not read\n"


def test_a_damaged_fixture_is_the_files_fault(command, write):
    write("in/good.fix", GOOD)
    write("in/cut.fix", GOOD.removesuffix(field(3, field(4, 7))))
    write("in/garbled.fix", fixture(b"", field(3, b"\xff")))
    run = command("exec-fixtures", "-t", mock())
    assert (run.status, totals(run)) == (1, (1, 2, 0))
    assert 'cut.fix"\n    The fixture has no output.' in run.stdout
    assert "garbled.fix\"\n    The file's Effects cannot be decoded." in run.stdout


def test_a_commented_context_keeps_its_harness_as_text(command, write, tmp_path):
    write("in/a.serializationctx", "# Mine.\ncu_avail: 7\n")
    command("decode-protobufs")
    command("encode-protobufs", source="out", to="again")
    assert files_in(tmp_path / "again") == ["a.serializationctx"]


def test_execute_shows_the_effects_and_what_was_printed(runner, write):
    path = write("any name", field(6, 7))
    run = runner("execute", "-i", path, "-t", mock(), "-evm")
    assert (run.status, run.stdout, run.stderr) == (
        0,
        f"{path}:\ncu_avail: 7\n\n",
        "mock: tracing\n",
    )
    assert runner("execute", "-i", path, "-t", mock(), "-n").stdout == ""


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_at_the_entry_point(runner, write):
    path = write("a.instrctx", field(6, 7))
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    run = runner("execute", "--gdb", "-i", path, "-t", mock(), stdin="continue\n", env=environment)
    before, _, after = run.stdout.partition("Breakpoint 1,")
    assert "mock: log level 2" in before + after
    assert "cu_avail: 7" in after


def test_the_harnesses_and_targets_are_listed(runner):
    assert "- TxnHarness " in runner("list-harness-types").stdout
    run = runner("check-deps", env={**os.environ, "FIREDANCER_TARGET": str(mock())})
    assert "[OK] FIREDANCER_TARGET (plain.so): Instr Syscall Txn ElfLoader" in run.stdout
    assert runner("check-deps", env={**os.environ, "SOLFUZZ_TARGET": "missing.so"}).status == 1


ODD_CONTEXT = (
    field(6, 0)
    + field(6, 2**64 - 1)
    + field(1, b"short key")
    + account(1, bytes(40) + b"\1" + bytes(40))
    + field(4, field(2, 2))
    + field(77, b'"\\\n\xff')
    + sol.varint(78 << 3 | 5)
    + b"\1\0\0\0"
    + sol.varint(79 << 3 | 1)
    + bytes(8)
    + features(*range(2**63, 2**63 + 30))
)
DOUBLES = b"\x09" + struct.pack("<d", 0.1 + 0.2) + b"\x11" + struct.pack("<d", -0.0)
FILES = {
    "odd.fix": fixture(ODD_CONTEXT, field(1, -5) + field(80, 1)) + field(9, 9),
    "block.blockctx": field(6, field(8, DOUBLES) + field(7, b"\0a'")),
    "old-elf.fix": fixture(field(1, field(1, b"\x7fELF")) + field(4, 1), field(7, b"\1\2"), "elf"),
    "new-elf.fix": fixture(field(1, b"\x7fELF") + field(3, 1), field(1, 21), "elf"),
    "raw.fix": fixture(b"\xff\0packet", field(1, 1), "gossip_decode"),
    "txn.txnctx": field(1, field(4, bytes(2) + b"\xff" * 62)),
}


def test_text_loses_nothing(command, write, tmp_path):
    for name, contents in FILES.items():
        write(f"in/{name}", contents)
    assert command("decode-protobufs").status == 0
    assert command("encode-protobufs", source="out", to="again").status == 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "again").iterdir()} == FILES
    text = (tmp_path / "out/odd.txt").read_text()
    assert f'address: "{sol.ONES}"' in text
    assert 'data: "...32 zeros...00000000000000000100000000000000...33 zeros..."' in text
    assert "  78: 0x00000001\n" in text
    assert "  elf {\n" in (tmp_path / "out/old-elf.txt").read_text()
    assert "  elf_data: " in (tmp_path / "out/new-elf.txt").read_text()


def test_the_public_fixtures_lose_nothing(runner, public_data, tmp_path):
    folder = public_data("solana-fixtures")
    runner("decode-protobufs", "-i", folder, "-o", tmp_path / "text")
    runner("encode-protobufs", "-i", tmp_path / "text", "-o", tmp_path / "again")
    assert files_in(tmp_path / "again") == files_in(folder)
    for name in files_in(folder):
        assert (tmp_path / "again" / name).read_bytes() == (folder / name).read_bytes()


def test_flatbuffers_lose_nothing_and_run(runner, command, tmp_path):
    shutil.copytree(sol.FIXTURES / "elf_loader", tmp_path / "in")
    command("encode-protobufs", to="protobuf")
    command("encode-protobufs", "-F", "flatbuffers", to="flat")
    command("encode-protobufs", source="flat", to="again")
    for name in files_in(tmp_path / "protobuf"):
        assert b"sol_compat_elf_loader_v2\0" in (tmp_path / "flat" / name).read_bytes()
        assert (tmp_path / "again" / name).read_bytes() == (
            tmp_path / "protobuf" / name
        ).read_bytes()
    assert set(runner(tmp_path / "flat").verdicts.values()) == {"PASS"}
    command("fix-to-ctx", source="flat", to="contexts")
    command("create-fixtures", "-s", "model", "-h", "ElfLoader", source="contexts", to="made")
    assert (tmp_path / "made/v0.fix").read_bytes() == (tmp_path / "flat/v0.fix").read_bytes()


def test_a_fixture_without_metadata_is_read(command, write, tmp_path):
    write("in/a.fix", field(1, field(6, 7)) + field(2, field(4, 7)))
    assert totals(command("exec-fixtures", "-t", mock(), to="logs")) == (1, 0, 0)
    command("fix-to-ctx")
    assert (tmp_path / "out/a.bin").read_bytes() == field(6, 7)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# a comment\r\ndata: "6162"\r\ncu_avail:\t0x10\r\n',
        "data: '61' \"62\", cu_avail: 16;",
        'data: "\\141\\x62"\r# a comment\rcu_avail:\u00a016',
    ],
)
def test_text_is_read_as_people_save_it(command, write, tmp_path, text):
    write("in/a.instrctx", text.encode())
    assert command("encode-protobufs").status == 0
    assert (tmp_path / "out/a.instrctx").read_bytes() == field(5, b"ab") + field(6, 16)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.fix", b"", "a.fix: the file is empty"),
        ("a.fix", GOOD[:-1], "cut short"),
        ("a.fix", GOOD.replace(b"instr", b"other"), "entry point 'sol_compat_other_execute_v1'"),
        ("a.fix", fixture(field(3, b"\xff"), b""), "The Context cannot be decoded"),
        ("a.fix", field(2, field(2, b"\0")) + field(3, b""), "nothing names its harness"),
        ("a.txnctx", field(1, 1), "not a valid TxnContext"),
        ("a.instrctx", b"\ncu_avial: 1", "a.instrctx:2: InstrContext has no field 'cu_avial'"),
        ("a.instrctx", b"cu_avail: 1 cu_avail: 1", "cu_avail is given twice"),
        ("a.instrctx", b"# harness: Serialisation\ncu_avail: 1", "unknown harness 'Serialisation'"),
        ("a.instrctx", b"cu_avail: -1", "out of the field's range"),
        ("a.instrctx", b"cu_avail: 010", "could be octal"),
        ("a.instrctx", b"instr_accounts { index: 4294967296 }", "out of the field's range"),
        ("a.instrctx", b"accounts { lamports: 1", "but the file ends"),
        ("a.instrctx", b'program_id: "1111"', "has 4 bytes; a key has 32"),
        ("a.instrctx", b'data: "ab\n"', "a.instrctx:1: the string does not end"),
        ("a.instrctx", b'data: "...99999999999 zeros..."', "limit of 64 MiB"),
        ("a.instrctx", "cu_avail: 1".encode("utf-16"), "UTF-16"),
        ("a.instrctx", "data: \u201cab\u201d".encode(), "expected a string, not '\u201c'"),
        ("a.fix.txt", b'input {} 3: ""', "the output goes by its name"),
        ("a.fix.txt", b'input { 6: "" } output {}', "not a valid InstrContext"),
    ],
    ids=range(20),
)
def test_a_bad_file_is_named_with_its_cause(runner, write, tmp_path, name, contents, message):
    write(name, contents)
    write("good.fix", GOOD)
    run = runner("validate-fixtures", "-i", tmp_path)
    assert run.status == 1
    assert message in run.stdout
    assert "1 files are valid" in run.stdout


def test_a_text_keeps_its_line_ends(command, write):
    path = write("in/a.fix.txt", (COMMENTED + "output {}\n").replace("\n", "\r\n").encode())
    assert command("regenerate-fixtures", "-t", mock(), to="in").status == 0
    renewed = COMMENTED + "output {\n  cu_avail: 7\n}\n"
    assert path.read_bytes() == renewed.replace("\n", "\r\n").encode()


def test_flatbuffers_invent_and_choose_nothing(command, write, tmp_path):
    write("in/bare.fix", fixture(field(1, b"\x7fELF"), b"", "elf").removesuffix(field(3, b"")))
    write("in/twice.fix", fixture(field(1, b"\x7fELF") + field(1, b"\x7fELF2"), b"", "elf"))
    run = command("encode-protobufs", "-F", "flatbuffers")
    assert (run.status, files_in(tmp_path / "out")) == (1, [])
    assert "a fixture that has no output" in run.stdout


def test_a_first_feature_goes_where_the_contexts_version_has_them(command, write, tmp_path):
    write("in/old.fix", fixture(field(4, field(2, 1)), b"", "txn"))
    write("in/new.fix", fixture(field(6, 7), field(4, 7)))
    assert "0 changed" in command("regenerate-fixtures", "-t", mock(), "-r", "2", "-d").stdout
    assert command("regenerate-fixtures", "-t", mock(), "-f", "2").status == 0
    gate = field(1, field(1, (2).to_bytes(8, "little")))
    assert field(4, gate + field(2, 1)) in (tmp_path / "out/old.fix").read_bytes()
    assert field(6, 7) + features(2) in (tmp_path / "out/new.fix").read_bytes()


def test_a_file_of_the_hosts_name_is_not_run(command, write, fake_plugin, tmp_path):
    fake_plugin("touch ran", name="sol_compat")
    write("in/a.fix", GOOD)
    assert command("exec-fixtures", "-t", mock(), cwd=tmp_path).status == 0
    assert not (tmp_path / "ran").exists()


def test_nothing_depends_on_the_number_of_processes(command, write, tmp_path):
    generator = random.Random(1)
    for number in range(300):
        context = field(5, generator.randbytes(generator.choice([3, 3, 9000])))
        fault = field(FAULT, sol.REFUSE if number % 100 else sol.ABORT)
        write(f"in/{number % 7}/{number}.fix", fixture(fault * (number % 25 == 0) + context, b""))
    for name, *flags in [
        ["run-tests", "-s", mock(), "-t", mock("faulty"), "-sf", "-ch", "40", "-v"],
        ["create-fixtures", "-s", mock("faulty")],
        ["regenerate-fixtures", "-t", mock("faulty"), "-f", "2", "-v"],
    ]:
        results = []
        for processes in ("1", "5"):
            folder = tmp_path / name / processes
            run = command(name, *flags, "-p", processes, to=folder)
            files = {file: (folder / file).read_bytes() for file in files_in(folder)}
            results.append((run.status, run.stdout, files))
        assert results[0] == results[1]
        assert (results[0][0], len(results[0][2]) > 100) == (1, True)
