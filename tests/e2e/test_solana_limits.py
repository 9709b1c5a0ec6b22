"""Large and hostile Solana files under a cap of 1 GiB, and files in odd places."""

import os

import pytest
import solana_helpers as sol
from solana_helpers import ANSWER, account, answering, field, files_in, fixture, mock, totals

from conftest import limit_resources

MIB = 2**20
GOOD = fixture(field(6, 7), field(4, 7))


@pytest.fixture
def command(runner, tmp_path):
    def run(name, *flags, source="in", to="out"):
        output = [] if name in ("validate-fixtures", "execute") else ["-o", tmp_path / to]
        return runner(name, "-i", tmp_path / source, *output, *flags, preexec_fn=limit_resources)

    return run


TOO_LARGE, TOO_MANY = "larger than the limit of 64 MiB", "more values than the limit of 2000000"


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.instrctx", lambda: field(5, bytes(64 * MIB)), TOO_LARGE),
        ("a.instrctx", lambda: b'accounts { data: "...40000000 zeros..." }' * 99, TOO_LARGE),
        ("a.instrctx", lambda: b'data: "ff...18446744073709551615 zeros..."', TOO_LARGE),
        ("a.instrctx", lambda: field(3, b"") * 2_000_001, TOO_MANY),
        ("a.fix", lambda: fixture(b"", field(7, bytes(2_000_001)), "elf"), TOO_MANY),
        ("a.instrctx", lambda: b"features { features: [" + b"1," * 2_000_000 + b"1] }", TOO_MANY),
        ("a.instrctx", lambda: b"accounts { " * 100_000, "AcctState has no field 'accounts'"),
    ],
    ids=range(7),
)
def test_a_file_past_a_limit_is_refused(command, write, tmp_path, name, make, message):
    write(f"in/{name}", make())
    write("in/good.fix", GOOD)
    run = command("decode-protobufs")
    assert (run.status, files_in(tmp_path / "out")) == (1, ["good.txt"])
    assert message in run.stdout


def test_no_fixture_is_made_that_could_not_be_read(command, write, tmp_path):
    write("in/a.instrctx", field(ANSWER, field(3, b"") * 1_000_000) + field(4, b"") * 1_000_001)
    run = command("create-fixtures", "-s", mock())
    assert (run.status, files_in(tmp_path / "out")) == (1, [])
    assert TOO_MANY in run.stdout


def test_an_unknown_field_may_nest_without_end(command, write, tmp_path):
    size, headers = 0, []
    for _ in range(100_000):
        headers.append(sol.varint(77 << 3 | 2) + sol.varint(size))
        size += len(headers[-1])
    nested = b"".join(reversed(headers))
    original = write("in/a.fix", answering(nested, nested + field(4, 1))).read_bytes()
    assert "cu_avail: 1 != 0" in command("exec-fixtures", "-t", mock(), to="logs").stdout
    command("decode-protobufs")
    command("encode-protobufs", source="out", to="again")
    assert (tmp_path / "again/a.fix").read_bytes() == original


def test_fields_that_come_again_take_linear_time(command, write):
    unknown = (field(77, 1) + field(78, 1)) * 100_000
    write("in/unknown.fix", answering(unknown, unknown + field(4, 1)))
    late = field(3, b"") * 200_000 + field(4, 1) * 200_000
    write("in/late.fix", answering(late, late))
    merged = field(3, field(1, b"")) * 100_000
    write("in/merged.fix", answering(b"", merged, "txn"))
    run = command("exec-fixtures", "-t", mock())
    assert totals(run) == (1, 2, 0)
    assert "cu_avail: 1 != 0" in run.stdout
    assert "The file's Effects cannot be decoded." in run.stdout


def test_many_comments_take_linear_time(command, write):
    heading = "".join(f"# {number}\n" for number in range(300_000))
    text = 'metadata { fn_entrypoint: "sol_compat_instr_execute_v1" }\ninput { cu_avail: 7 }\n'
    path = write("in/a.fix.txt", (heading + text).encode())
    assert command("regenerate-fixtures", "-t", mock(), to="in").status == 0
    assert path.read_text() == heading + text + "output {\n  cu_avail: 7\n}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: account(1, os.urandom(31 * MIB)),
        lambda: field(3, b"") * 999_000,
        lambda: field(1, os.urandom(50 * MIB)),
    ],
    ids=["data", "values", "escapes"],
)
def test_a_file_near_the_limits_works_under_the_cap(command, write, tmp_path, make):
    write("in/a.instrctx", make())
    target = [mock(), "--timeout", "60"]
    assert command("create-fixtures", "-s", *target, to="made").status == 0
    for name, *flags in [
        ["validate-fixtures"],
        ["exec-fixtures", "-t", *target],
        ["run-tests", "-s", mock(), "-t", *target],
        ["regenerate-fixtures", "-f", "2", "-t", *target],
        ["execute", "-t", *target],
    ]:
        run = command(name, *flags, source="made")
        assert run.status == 0, run.stderr
    assert command("decode-protobufs", source="made", to="text").status == 0
    assert command("encode-protobufs", source="text", to="again").status == 0
    assert (tmp_path / "again/a.fix").read_bytes() == (tmp_path / "made/a.fix").read_bytes()


@pytest.mark.parametrize(
    "words",
    [
        ["decode-protobufs"],
        ["create-fixtures", "-s"],
        ["regenerate-fixtures", "-t"],
        ["exec-fixtures", "-ss", "-t"],
    ],
    ids=lambda words: words[0],
)
def test_odd_files_cost_only_themselves(command, write, tmp_path, words):
    write("in/сделки 取引/it's a.fix", GOOD)
    write("in/folder.fix/b.fix", GOOD)
    write("in/empty.fix", b"")
    (tmp_path / "in/loop.fix").symlink_to("loop.fix")
    (tmp_path / "in/again").symlink_to(".")
    os.mkfifo(tmp_path / "in/pipe.fix")
    run = command(*words, *[mock()] * (len(words) > 1))
    errors = {name for name, verdict in run.verdicts.items() if verdict == "ERROR"}
    assert (run.status, errors) == (1, {"empty.fix", "loop.fix", "pipe.fix"})
    for stem in ("сделки 取引/it's a.", "folder.fix/b."):
        assert any(stem in name for name in files_in(tmp_path / "out"))


def test_a_folder_in_place_of_an_output_is_an_error(command, write):
    write("in/a.fix", GOOD)
    write("out/a.txt/mine", "mine")
    write("out/successful_protobufs", "mine")
    run = command("decode-protobufs")
    assert (run.status, "a.txt: Is a directory" in run.stdout) == (1, True)
    run = command("exec-fixtures", "-t", mock(), "-ss")
    assert (run.status, totals(run)) == (2, (1, 0, 0))
    assert "successful_protobufs" in run.stderr
