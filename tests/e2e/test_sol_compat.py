"""The sol_compat plugin and the judging of Solana's Effects, on small mock libraries."""

import os
import shutil

import pytest
import solana_helpers as sol
from solana_helpers import ANSWER, FAULT, account, answering, field, fixture, mock, totals

from conftest import plugin_executable

GOOD = fixture(field(6, 7), field(4, 7))


@pytest.fixture
def check(runner, tmp_path):
    """check(library, *flags) runs exec-fixtures on tmp_path/in."""

    def run(library, *flags, **options):
        paths = ["-i", tmp_path / "in", "-o", tmp_path / "out"]
        return runner("exec-fixtures", *paths, "-t", library, *flags, **options)

    return run


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (sol.SEGFAULT, "killed by signal 11 (SIGSEGV)"),
        (sol.ABORT, "killed by signal 6 (SIGABRT) after printing: mock: giving up"),
        (sol.HANG, "gave no answer within 2 s"),
        (sol.OVERSIZED, "reported 104857601 bytes of output in a buffer of 104857600"),
        (sol.UNSET_LENGTH, "reported 104857600 bytes"),
        (sol.OVERRUN, "killed by signal 11 (SIGSEGV)"),
        (sol.REFUSE, "sol_compat_instr_execute_v1 returned 0"),
    ],
)
def test_a_fault_costs_one_case(check, write, fault, message):
    for name in "abde":
        write(f"in/{name}.fix", GOOD)
    culprit = write("in/c.fix", fixture(field(FAULT, fault), b""))
    environment = {**os.environ, "ASAN_OPTIONS": "handle_segv=0"}
    run = check(mock("faulty"), "--timeout", "2", env=environment)
    assert (run.status, totals(run)) == (1, (4, 1, 0))
    assert run.stdout.startswith(f'ERROR: "{culprit}"')
    assert message in run.stdout


def test_a_missing_symbol_is_one_message(check, write):
    write("in/a.fix", GOOD)
    for name in "bc":
        write(f"in/{name}.fix", fixture(b"", b"", "block"))
    run = check(mock())
    assert (run.status, totals(run)) == (2, (1, 0, 2))
    message = "has no sol_compat_block_execute_v1, so 2 Block cases were not run"
    assert run.stderr == f"{mock()} {message}\n"


def test_a_missing_symbol_fails_the_plain_form_too(runner, write, tmp_path):
    write("a.fix", GOOD)
    write("b.fix", fixture(b"", b"", "block"))
    run = runner(tmp_path, "--plugin_path", "sol_compat", "--plugin_options", mock())
    assert (run.status, run.verdicts) == (2, {"a.fix": "PASS"})
    assert "has no sol_compat_block_execute_v1" in run.stderr
    assert "a library is no plugin" in runner(tmp_path, "--plugin_path", mock()).stderr


def test_a_reference_without_the_symbol_fails_the_run_and_its_merge(runner, write, tmp_path):
    write("in/a.elfctx", field(1, b"\x7fELF") + field(3, 1))
    write("in/b.vmvalidatectx", 'vm_ctx { rodata: "9500000000000000" }')
    known = write("known", "a.elfctx\n")
    report = tmp_path / "report.json"
    flags = ["--reference_options", mock(), "--expected_failures", known, "--json", report]
    run = runner(tmp_path / "in", "--reference", "sol_compat", *flags)
    assert run.verdicts == {"a.elfctx": "KNOWN", "b.vmvalidatectx": "SKIP"}
    message = f"the reference sol_compat {mock()} has no sol_compat_vm_validate_v1"
    for done in (run, runner("merge", report)):
        assert (done.status, message in done.stderr) == (2, True)


def test_what_is_no_target_is_one_message(check, write):
    write("in/a.fix", GOOD)
    for library, message in [
        (mock("no_symbols"), "has no entry point of a harness"),
        (write("text.so", "no library, but long enough to be taken for one" * 2), "invalid ELF"),
        ("missing.so", "missing.so: No such file"),
    ]:
        run = check(library)
        assert (run.status, run.stdout, run.stderr.count("\n")) == (2, "", 1)
        assert message in run.stderr


@pytest.mark.parametrize("variant", ["large_tls", "coverage", "threaded"])
def test_a_demanding_library_needs_no_preloading(check, write, tmp_path, variant):
    write("in/a.fix", GOOD)
    library = shutil.copy(mock(variant), tmp_path / "a library: here.so")
    assert totals(check(library)) == (1, 0, 0)


@pytest.mark.parametrize("variant", ["gcc_sanitized", "clang_sanitized"])
def test_a_sanitizers_report_is_the_verdict(check, write, variant):
    if (
        variant == "gcc_sanitized"
        and b"__asan_init" in plugin_executable("sol_compat").read_bytes()
    ):
        pytest.skip("the host has a sanitizer's runtime of its own")
    write("in/a.fix", fixture(field(FAULT, sol.HEAP_OVERFLOW), b""))
    write("in/b.fix", fixture(field(FAULT, sol.SIGNED_OVERFLOW), b""))
    write("in/c.fix", GOOD)
    environment = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" not in name}
    run = check(mock(variant), "--timeout", "60", env=environment)
    assert (run.status, totals(run)) == (1, (1, 2, 0))
    _, heap, arithmetic = run.stdout.split('ERROR: "')
    assert "ERROR: AddressSanitizer: heap-buffer-overflow" in heap
    assert "SUMMARY" in heap
    assert "runtime error: signed integer overflow" in arithmetic


@pytest.mark.parametrize("variant", ["plain", "threaded"])
def test_workers_share_no_state(check, write, variant):
    for number in range(200):
        write(f"in/{number}.fix", GOOD)
    run = check(mock(variant), "-p", "4", env={**os.environ, "MOCK_CHECKS_STATE": "1"})
    assert totals(run) == (200, 0, 0)


def test_the_library_is_finished(check, write, tmp_path):
    write("in/a.fix", GOOD)
    check(mock(), env={**os.environ, "MOCK_FINISHED": str(tmp_path / "finished")})
    assert (tmp_path / "finished").exists()


def test_a_random_output_buffer_shows_unwritten_bytes(check, write):
    write("in/a.fix", fixture(field(FAULT, sol.SHOW_BUFFER), field(5, bytes(16))))
    assert totals(check(mock("faulty"))) == (1, 0, 0)
    assert totals(check(mock("faulty"), "-r")) == (0, 1, 0)


def test_the_feature_list_is_honoured(check, write):
    write("in/known.fix", fixture(sol.features(1, 3), b""))
    write("in/unknown.fix", fixture(sol.features(1, 4), b""))
    write("in/without.fix", fixture(sol.features(2), field(1, 1)))
    run = check(mock())
    assert totals(run) == (1, 1, 1)
    assert "does not know feature 4." in run.stdout
    assert "leaves off 1 of the features that the plugin always has on" in run.stdout


def test_v2_is_called_with_flatbuffers_and_succeeds_with_0(check, write):
    write("in/new.fix", fixture(field(1, b"\x7fELF!"), field(3, 5), "elf"))
    assert totals(check(mock())) == (1, 0, 0)


def test_libraries_of_the_other_elf_layout_do_not_agree(runner, write, tmp_path):
    path = write("a.elfctx", field(1, field(1, b"\x7fELF")) + field(ANSWER, field(1, 21)))
    run = runner("run-tests", "-i", path, "-o", tmp_path, "-s", mock(), "-t", mock())
    assert (run.status, totals(run)) == (2, (0, 0, 1))
    assert "the ELF layout of protosol v6 and later" in run.stdout


LONG = bytes(1000)


@pytest.mark.parametrize(
    ("expected", "actual", "line"),
    [
        (account(1) + account(5), account(1) + account(6), "modified_accounts[1].lamports: 5 != 6"),
        (
            account(1),
            account(1, owner=sol.ONES_KEY),
            f"modified_accounts[0].owner: {sol.SYSTEM} != {sol.ONES}",
        ),
        (
            field(5, LONG + b"ab" + LONG),
            field(5, LONG + b"cd" + LONG),
            "return_data[1000..1001]: 6162 != 6364",
        ),
        (
            field(5, LONG),
            field(5, LONG + b"a"),
            "return_data[1000..]: empty (1000 bytes) != 61 (1001 bytes)",
        ),
        (b"", field(4, 9), "cu_avail: 0 != 9"),
        (field(1, -1), b"", "result: -1 != 0"),
        (account(1), b"", "modified_accounts: 1 entries != 0 entries"),
        (field(77, 300), field(77, 301), "77: 300 != 301"),
        (field(3, b""), field(3, field(9, 1)), "modified_accounts[0].9: absent != 1"),
    ],
    ids=range(9),
)
def test_a_mismatch_names_its_field(check, write, expected, actual, line):
    write("in/a.fix", answering(actual, expected))
    run = check(mock())
    assert run.status == 1
    assert f"    {line}" in run.stdout.splitlines()


def test_other_encodings_of_the_same_effects_pass(check, write):
    write("in/zero.fix", answering(field(1, 0) + field(5, b""), b""))
    write("in/order.fix", answering(field(4, 1) + field(1, 2), field(1, 2) + field(4, 1)))
    write("in/yaml.fix", answering(field(3, b"a: 1"), field(3, b"a: 2"), "type"))
    assert totals(check(mock())) == (3, 0, 0)


def test_equal_effects_are_not_decoded(check, write):
    undecodable = field(5, bytes(256 * 1024)) + field(11, b"\xff")
    write("in/a.fix", answering(undecodable, undecodable, "syscall"))
    assert totals(check(mock(), "-f")) == (1, 0, 0)


def test_garbage_is_no_answer(check, write):
    write("in/a.fix", answering(b"\xff", b""))
    assert "cannot be decoded" in check(mock(), "-c").stdout


FAILED_TXN = field(1, 1) + field(6, 9)
PAIRS = {
    "units": ("instr", field(4, 1), field(4, 2)),
    "error": ("instr", field(1, 3), field(1, 26) + field(2, 1)),
    "remains": ("instr", field(1, 3) + account(1), field(1, 3) + account(2)),
    "accounts": ("instr", account(1), account(2)),
    "failure": ("instr", b"", field(1, 3)),
    "success": ("instr", field(1, 3), b""),
    "unknown": ("instr", field(77, 1), field(77, 2)),
    "txn-error": ("txn", FAILED_TXN + field(11, 1), field(1, 1) + field(6, 4) + field(7, 2)),
    "txn-units": ("txn", field(1, 1) + field(11, 1), field(1, 1) + field(11, 2)),
    "txn-failure": ("txn", field(1, 1), FAILED_TXN),
}


@pytest.mark.parametrize(
    ("flags", "passing"),
    [
        ([], set()),
        (["--ignore-compute-units"], {"units"}),
        (["--consensus-mode"], {"units", "error", "txn-error"}),
        (["--core-bpf-mode"], {"units", "error", "remains"}),
    ],
)
def test_a_mode_overlooks_only_what_it_names(runner, write, tmp_path, flags, passing):
    for name, (harness, expected, actual) in PAIRS.items():
        write(f"{name}.fix", answering(actual, expected, harness))
    run = runner(tmp_path, "--plugin_path", "sol_compat", "--plugin_options", mock(), *flags)
    assert run.verdicts == {f"{name}.fix": "PASS" if name in passing else "FAIL" for name in PAIRS}


def test_modes_exclude_each_other(check, write):
    write("in/a.fix", GOOD)
    run = check(mock(), "-c", "-cb")
    assert (run.status, run.stderr) == (2, "give --consensus-mode or --core-bpf-mode, not both\n")


def test_only_the_references_refusal_is_a_skip(runner, write):
    path = write("a.instrctx", field(FAULT, sol.REFUSE))
    for plugin, reference, verdict in [("plain", "faulty", "SKIP"), ("faulty", "plain", "ERROR")]:
        run = runner(
            *[path, "--plugin_path", "sol_compat", "--plugin_options", mock(plugin)],
            *["--reference", "sol_compat", "--reference_options", mock(reference)],
        )
        assert run.verdicts == {"a.instrctx": verdict}
        assert run.status != 0


def pair():
    plugin = ["--plugin_path", "sol_compat", "--plugin_options", mock("faulty")]
    return [*plugin, "--reference", "sol_compat", "--reference_options", mock()]


def test_fuzzing_finds_and_reduces_the_planted_bug(runner, tmp_path):
    seeds = sol.FIXTURES / "instr"
    flags = ["--isa", "instr", "--corpus", seeds, "--seed", "1", "--programs", "2000"]
    run = runner("fuzz", *pair(), *flags, "--output", tmp_path)
    assert run.status == 1, run.stderr
    text = (tmp_path / "Instr-system-return_data.fix.txt").read_text()
    assert "accounts" not in text.partition("input {")[2]
    assert len(text.partition('\n  data: "')[2].partition('"')[0]) == 2 * 3
    for library, status in [("faulty", 1), ("plain", 0)]:
        hosted = ["--plugin_path", "sol_compat", "--plugin_options", mock(library)]
        assert runner(tmp_path, *hosted).status == status


def test_reducing_keeps_the_features_and_the_cause(runner, write):
    context = account(5, b"abc") + field(5, b"\1\2\xff\4\5\6") + field(6, 9) + sol.features(1, 2)
    run = runner("reduce", write("a.instrctx", context), *pair())
    reduced = 'input {\n  data: "0000ff"\n  features {\n    features: [1, 2]\n  }\n}\n'
    assert reduced in run.stdout
    assert "# cause: Instr unknown: return_data\n" in run.stdout


def test_a_crash_is_not_reduced_to_an_incomplete_context(runner, write):
    path = write("a.instrctx", field(6, 9) + field(FAULT, sol.ABORT))
    run = runner("reduce", path, *pair(), env={**os.environ, "MOCK_NEEDS_UNITS": "1"})
    assert "input {\n  cu_avail: 1\n  98: 2\n}\n" in run.stdout
