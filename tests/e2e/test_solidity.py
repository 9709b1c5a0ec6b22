"""solc-diff, the solidity harness and its fuzzer, on the real compiler and on faulty ones."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, RUNNER, run_command

NEWEST = re.search(r'DEFAULT_SOLC "(.*)"', (ROOT / "isa/evm/solidity/version.h").read_text())[1]
ON_SOLC = ("--plugin_path", "solc", "--plugin_options", f"--solc {NEWEST}")
VERDICT = re.compile(r'^([A-Z_]+): "(.*?)" ?(.*)$', re.MULTILINE)
TWO_YUL_BUILDS = ("--build", "yul", "--build", "yul+opt")


def diff(*arguments, **options):
    return run_command(RUNNER, "solc-diff", *arguments, timeout=900, **options)


def verdicts(done):
    return {Path(name).name: kind for kind, name, _ in VERDICT.findall(done.stdout)}


def afl_input(source, calldata):
    return source.encode() + calldata + len(source).to_bytes(2, "little") + b"\xca\xfe"


@pytest.fixture
def native(fake_plugin):
    """A native "compiler" whose code stands in the source, as `plain HEX` and `optimized HEX`.

    In place of the digits, a word names a way to fail.
    """
    return fake_plugin(
        r"""
        import json, os, re, sys
        if sys.argv[1] == "--version":
            sys.exit(print("solc, the solidity compiler\nVersion: 0.8.30+commit.0.Linux.g++"))
        request = json.load(sys.stdin)
        [(name, source)] = request["sources"].items()
        kind = "optimized" if request["settings"]["optimizer"]["enabled"] else "plain"
        code = re.search(kind + r" (\w+)", source["content"])[1]
        while code == "hang":
            pass
        if code == "memory":
            sys.exit("terminate called after throwing an instance of 'std::bad_alloc'")
        if code == "crash":
            os.abort()
        errors = {
            "ice": ("InternalCompilerError", "/solidity/libyul/Pass.cpp(12): Throw\nwhat: oops"),
            "deep": ("YulException", "Variable x is 1 slot(s) too deep inside the stack."),
            "syntax": ("ParserError", "Expected '}'"),
        }
        output = {"contracts": {name: {"object": {"evm": {"bytecode": {"object": code}}}}}}
        if code in errors:
            kind, message = errors[code]
            output = {"errors": [{"severity": "error", "type": kind, "message": message}]}
        print(json.dumps(output, indent=1))
        """,
        name="solc",
        python=True,
    )


def canned(plain, optimized):
    return f"{{ /* plain {plain} optimized {optimized} */ }}"


# Each pushes a digit, and shows it in one way alone.
SHOWN_IN = {
    "output": "600{}5f5260205ff3",
    "logs": "600{}5f5fa1",
    "storage": "600{}5f55",
    "transient": "600{}5f5d",
}
# Stores 1 if the first word of calldata is 0xc0ffee0000.
STORES_ON_MAGIC = "5f3564c0ffee0000145f55"
MAGIC = (0xC0FFEE0000).to_bytes(32, "big")


@pytest.mark.parametrize(
    ("plain", "optimized", "field"),
    [(code.format(1), code.format(2), field) for field, code in SHOWN_IN.items()]
    + [("60015f5260205ffd", "60025f5260205ffd", "output"), ("00", "5f5ffd", "status")]
    + [("fe", "600956", "status")],
)
def test_each_kind_of_effect_is_compared(native, write, plain, optimized, field):
    done = diff(write("a.yul", canned(plain, optimized)), "--solc", native, *TWO_YUL_BUILDS)
    assert done.status == 1
    assert re.search(rf"yul\+opt +\d+ +MISMATCH with yul in {field}\n", done.stdout)


@pytest.mark.parametrize(
    ("plain", "optimized", "status", "verdict"),
    [
        ("60015f55", "6100015f55", 0, "OK"),
        ("60015f55", "60025f55", 1, "MISMATCH"),
        ("syntax", "syntax", 2, "COMPILE_ERROR"),
        ("00", "ice", 3, "INTERNAL_ERROR"),
        ("00", "crash", 3, "INTERNAL_ERROR"),
        ("00", "memory", 2, "NOT_CHECKED"),
        ("00", "hang", 3, "INTERNAL_ERROR"),
        ("deep", "00", 2, "NOT_CHECKED"),
        # Gas, stored after arithmetic; a loop that an optimiser removes; and a load from afar.
        ("5a6001015f55", "5b5a6001015f55", 2, "NOT_CHECKED"),
        ("5b5f56", "00", 2, "NOT_CHECKED"),
        ("00", "5f1951", 2, "NOT_CHECKED"),
        # But no optimiser may make a cheap call endless.
        ("00", "5b5f56", 1, "MISMATCH"),
        # Gas that is only handed to a call, or dropped, excuses nothing.
        ("5f5f5f5f5a600490fa5060015f55", "5a5060025f55", 1, "MISMATCH"),
        # Nor does clearing memory from past the code's end, or testing that there is code.
        ("6020385f39303b155060015f55", "60025f55", 1, "MISMATCH"),
    ],
)
def test_exit_status_and_quiet_verdict(native, write, plain, optimized, status, verdict):
    source = write("a.yul", canned(plain, optimized))
    flags = ("--quiet", "--timeout", 0.7, "--sequences", 2)
    done = diff(source, "--solc", native, *TWO_YUL_BUILDS, *flags)
    assert (done.status, done.stdout) == (status, f"{verdict}\n")


@pytest.mark.parametrize(
    ("use", "status"),
    [
        ('sstore(0, add(datasize("a"), 1))', 2),
        ('let size := datasize("a") mstore(0, size)', 2),
        ('let size := datasize("a") datacopy(0, dataoffset("a"), size) return(0, size)', 1),
    ],
)
def test_the_size_of_an_object_is_a_caveat_only_where_it_shows(native, write, use, status):
    source = write("a.yul", f"{{ {use} {canned('60015f55', '60025f55')} }}")
    assert diff(source, "--solc", native, *TWO_YUL_BUILDS, "--sequences", 1).status == status


@pytest.mark.parametrize(("slot", "status"), [("00", 2), ("01", 1)])
def test_only_the_slots_that_an_excused_call_spoils_are_excused(native, write, slot, status):
    """With no calldata it stores the gas in slot 0. With some, it returns a slot, or one more."""
    code = "36600a57{0}5a5f55005b60" + slot + "54{1}5f5260205ff3"
    source = write("a.yul", canned(code.format("5b5b", "5b5b5b"), code.format("5f50", "600101")))
    calls = ("--calldata", "0x", "--calldata", "00")
    assert diff(source, "--solc", native, *TWO_YUL_BUILDS, *calls).status == status


def test_given_calldata_is_sent(native, write):
    flags = (write("a.yul", canned(STORES_ON_MAGIC, "00")), "--solc", native, *TWO_YUL_BUILDS)
    assert diff(*flags, "--calldata", "0x").status == 0
    done = diff(*flags, "--calldata", "00", "--calldata", f"0x{MAGIC.hex()}")
    assert done.status == 1
    assert f"calldata 0x{MAGIC.hex()}" in done.stdout


def test_a_crash_folder_is_grouped_by_cause(native, write, tmp_path):
    write("crashes/id:000000,sig:06", afl_input(canned(STORES_ON_MAGIC, "00"), MAGIC))
    write("crashes/id:000001,sig:06", afl_input(canned(STORES_ON_MAGIC, "00"), b"\0\1"))
    write("crashes/id:000002,sig:06", canned("60015f55", "00"))
    write("crashes/renamed.bin", afl_input(canned("00", "ice"), b""))
    write("crashes/README.txt", "Command line used to find this crash")
    done = diff(tmp_path / "crashes", "--solc", native, *TWO_YUL_BUILDS)
    assert done.status == 1
    assert list(verdicts(done).values()) == ["MISMATCH", "OK", "MISMATCH", "INTERNAL_ERROR"]
    assert "2 MISMATCH: different storage in yul+opt than in yul\n" in done.stdout
    assert "1 INTERNAL_ERROR: internal error: Pass.cpp(12) oops\n" in done.stdout
    assert "1 other files" in done.stdout


@pytest.mark.parametrize(
    ("source", "calldata", "status"),
    [
        (canned(STORES_ON_MAGIC, "00"), MAGIC, -signal.SIGABRT),
        (canned(STORES_ON_MAGIC, "00"), b"", 0),
        (canned("syntax", "syntax"), MAGIC, 0),
    ],
    ids=["mismatch", "match", "compile error"],
)
def test_abort_dies_only_on_a_mismatch(native, tmp_path, source, calldata, status):
    stdin = afl_input(source, calldata)
    done = diff("--abort", "--solc", native, *TWO_YUL_BUILDS, stdin=stdin, cwd=tmp_path)
    assert done.status == status


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--solc", "0.4.2"), "no standard JSON"),
        (("--solc", "./missing"), "No such file"),
        (("--solc", "/bin/true"), "is not solc"),
        (("--calldata", "xyz"), "--calldata"),
        (("--optimizer-sequence", "a;b"), "takes letters"),
        (("--build", "yul+fast"), "is no build"),
        (("--build", "legacy"), "no build of a Yul source"),
    ],
)
def test_bad_usage_is_named(native, write, flags, message):
    compiler = () if "--solc" in flags else ("--solc", native)
    done = diff(write("a.yul", canned("00", "00")), *compiler, *flags)
    assert done.status == 2
    assert message in done.stderr


def test_a_compiler_is_installed_only_when_asked_for(runner, write, fake_plugin, tmp_path):
    npm = fake_plugin("echo 'no such package' >&2; exit 1", name="bin/npm")
    env = {**os.environ, "LOCKSTEP_CACHE": str(tmp_path), "PATH": f"{npm.parent}:/usr/bin:/bin"}
    source = write("a.yul", "{}")
    unasked = runner(source, "--plugin_path", "solc", env=env)
    assert (unasked.status, "Installing" in unasked.stderr) == (2, False)
    asked = diff(source, "--solc", "0.8.1", env=env)
    assert asked.status == 2
    assert f"Installing solc 0.8.1 from npm into {tmp_path}/solc\n" in asked.stderr
    assert "no such package" in asked.stderr
    assert list((tmp_path / "solc").iterdir()) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("// cal f()", "unknown keyword 'cal'"),
        ("// call f(uint256, bool)", "signature without blanks"),
        ("// call f() -> 7", "after -> comes"),
        ("// storage 0=1", "must follow a call"),
        ("// builds ir", "Yul is built by yul"),
        ("let x", "only // comments"),
    ],
)
def test_a_bad_test_file_names_its_line(runner, native, write, line, message):
    source = write("a.yul", f"{{}}\n// ---- lockstep 1\n{line}\n")
    done = runner(source, "--plugin_path", "solc", "--plugin_options", f"--solc {native}")
    assert done.verdicts == {"a.yul": "ERROR"}
    assert re.search(rf"a\.yul:3: .*{message}", done.messages["a.yul"])


def test_what_a_file_expects_is_checked_and_recorded(runner, native, write, tmp_path):
    def case(name, lines, optimized="60075f55"):
        return write(name, f"{canned('60075f55', optimized)}\n// ---- lockstep 1\n{lines}\n")

    case("right.yul", "// call -> success\n//   storage 0x0=0x7")
    case("one-build.yul", "// call -> success\n//   storage 0=7", optimized="60085f55")
    case("deployment.yul", "// deploy -> success")
    case("exact.yul", "// exact\n// call -> success")
    case("unbuilt.yul", "// call -> success", optimized="deep")
    case("gas.yul", "// call -> success\n//   storage 0=7", optimized="5a5f55")
    wrong = case("wrong.yul", "// # a remark\n// call 1 -> revert\n//   storage 0=1")
    options = f"--solc {native}"
    assert runner(tmp_path, "--plugin_path", "solc", "--plugin_options", options).verdicts == {
        "right.yul": "PASS",
        "one-build.yul": "FAIL",
        "deployment.yul": "PASS",
        "exact.yul": "FAIL",
        "unbuilt.yul": "SKIP",
        "gas.yul": "SKIP",
        "wrong.yul": "FAIL",
    }
    runner("record", wrong, "--reference", "solc", "--reference_options", options)
    assert wrong.read_text().endswith("// # a remark\n// call 1 -> success\n//   storage 0=7\n")


def test_the_suite_passes_on_solc(runner):
    done = runner("tests/solidity", *ON_SOLC, timeout=900)
    assert len(done.verdicts) == len(list((ROOT / "tests/solidity").glob("*.[sy][ou]l")))
    assert set(done.verdicts.values()) == {"PASS"}, done.stdout


SAMPLES = ROOT / "tests/solc-campaigns"


def test_what_settings_may_change_is_no_mismatch():
    files = [SAMPLES / f"ordinary/{name}.sol" for name in ("code", "memory", "order", "pointers")]
    builds = ("--build", "legacy", "--build", "legacy+opt", "--build", "ir")
    done = diff(*files, *builds, "--verbose", "--sequences", 30, "--jobs", 1)
    assert set(verdicts(done).values()) == {"OK"}, done.stdout
    for excuse in "code", "in memory", "which check fails":
        assert re.search(rf"same as legacy in \d+ calls; \d+ set aside, as .*{excuse}", done.stdout)


@pytest.mark.slow
def test_ordinary_contracts_match_in_every_build():
    done = diff(SAMPLES / "ordinary")
    assert set(verdicts(done).values()) == {"OK"}, done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((SAMPLES / "bugs").iterdir()), ids=lambda path: path.stem)
def test_a_listed_bug_is_reported_given_the_versions_on_its_first_line(path):
    versions = path.read_text().splitlines()[0].removeprefix("// solc ").split()
    done = diff(path, *(word for version in versions for word in ("--solc", version)))
    assert done.status == 1, done.stdout


@pytest.fixture
def faulty_solc(write, runner):
    """faulty_solc(old, new) is the real compiler, but it optimises a source with that replaced."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lockstep"
    real = Path(os.environ.get("LOCKSTEP_CACHE") or cache) / f"solc/soljson-{NEWEST}.js"
    if not real.exists():
        runner("tests/solidity/refused.sol", *ON_SOLC, timeout=900)

    def save(old, new):
        return write(
            "faulty/soljson.js",
            f"""
            const real = require("{real}");
            const spoil = (input) =>
              input?.includes('"enabled":true') ? input.replaceAll("{old}", "{new}") : input;
            const cwrap = (...what) => (input) => real.cwrap(...what)(spoil(input), 0, 0);
            module.exports = {{ ...real, cwrap }};
            """,
        )

    return save


def test_ordinary_code_hides_no_mismatch(write, faulty_solc):
    """Each call creates and calls a contract, copies a string from code, and stores a pointer."""
    write("foundry.toml", "")
    write("lib/child.sol", "contract Child { uint public n; constructor(uint a) { n = a; } }")
    source = write(
        "src/a.sol",
        f"""
        import "../lib/child.sol";
        contract C {{
            uint8 beside;
            function(uint) internal pointer;
            constructor(bytes memory seed) {{}}
            function one(uint) internal {{}}
            function test() external returns (string memory) {{
                pointer = one;
                beside = uint8(new Child{{salt: 0}}(41).n());
                return "{"long " * 40}";
            }}
        }}
        """,
    )
    builds = ("--build", "legacy", "--build", "legacy+opt", "--jobs", 1)
    done = diff(source, "--solc", faulty_solc("(41)", "(42)"), *builds, "--calldata", "0x")
    assert done.status == 1
    assert "  test()\n" in done.stdout
    assert "storage 0=41 #1:0=41\n" in done.stdout


def test_a_fault_is_found_behind_a_hard_check_and_in_any_contract(write, faulty_solc):
    source = """
        contract Vault {
            bool isOpen;
            function open(uint key) external { if (key * 3 == 1e9 + 2) isOpen = true; }
            function take(uint a, uint b) external view returns (uint) {
                require(isOpen);
                require(b == a + 123456);
                return (41);
            }
        }
        contract Last {}
    """
    builds = ("--build", "legacy", "--build", "legacy+opt", "--jobs", 1)
    done = diff(write("a.sol", source), "--solc", faulty_solc("(41)", "(42)"), *builds)
    assert done.status == 1
    assert "After these calls to Vault:" in done.stdout
    assert "  open(333333334)" in done.stdout


def test_the_fault_in_the_findings_is_still_there(write):
    text = (ROOT / "docs/findings.md").read_text().split("\n## solc\n")[1]
    source = write("a.yul", re.search(r"`(object .*?)`", text)[1])
    done = diff(source, "--build", "yul", "--build", "yul+opt+nostack", "--jobs", 1)
    assert "  yul: success\n" in done.stdout
    assert "  yul+opt+nostack: invalid\n" in done.stdout


def test_the_internal_errors_in_the_findings_are_still_there(write, tmp_path):
    text = (ROOT / "docs/findings.md").read_text().split("\n## solc\n")[1]
    rows = re.findall(r"^\| `(\w+\.(?:cpp|h))` \| `(.*)` \|$", text, re.MULTILINE)
    for place, source in rows:
        write(f"{place}.sol", source)
    done = diff(tmp_path, "--build", "legacy", "--jobs", 1)
    assert (done.status, len(rows)) == (3, 2)
    for place, _ in rows:
        assert f'{place}.sol" internal error: {place}(' in done.stdout


def test_an_identity_fails_though_all_builds_agree(write):
    body = 'function f(uint8 a) external pure { require(a != 77, "identity: never 77"); }'
    done = diff(write("a.sol", f"contract C {{ {body} }}"), "--build", "legacy", "--jobs", 1)
    assert done.status == 1
    assert "  f(77)" in done.stdout
    assert done.stdout.endswith("broken identity: never 77\n")


def test_the_fuzzer_finds_and_shrinks_a_planted_bug(runner, faulty_solc, tmp_path):
    solc = faulty_solc("sstore(", "tstore(")
    findings = tmp_path / "findings"
    flags = ("--isa", "yul", "--solc", solc, "--seed", 1, "--programs", 2, "--jobs", 1)
    done = runner("fuzz", *flags, "--output", findings, timeout=900)
    assert done.status == 1
    assert "2 were compared; the reference refused 0" in done.stdout
    for finding in findings.glob("*.yul"):
        lines = finding.read_text().splitlines()
        code = [line for line in lines if not line.startswith("//")]
        assert len(code) <= 8
        assert "sstore(" in "".join(code)
        assert sum(line.startswith("// call") for line in lines) == 1
    faulty = runner(findings, *ON_SOLC[:3], f"--solc {solc}", "--jobs", 1)
    assert set(faulty.verdicts.values()) == {"FAIL"}
    assert set(runner(findings, *ON_SOLC, "--jobs", 1).verdicts.values()) == {"PASS"}


def test_generated_and_mutated_solidity_raises_no_alarm(runner, tmp_path):
    flags = ("--isa", "solidity", "--corpus", "tests/solidity/narrow-integers.sol", "--jobs", 1)
    done = runner("fuzz", *flags, "--seed", 1, "--programs", 4, "--output", tmp_path, timeout=900)
    assert done.status == 0, done.stdout
    assert "4 were compared" in done.stdout


KNOWN_BUGS = {
    "AbiReencodingHeadOverflowWithStaticArrayCleanup": ("0.8.15", "0.8.16"),
    "FullInlinerNonExpressionSplitArgumentEvaluationOrder": ("0.8.20",),
    "KeccakCaching": ("0.8.2",),
    "MissingSideEffectsOnSelectorAccess": ("0.8.20",),
    "StorageWriteRemovalBeforeConditionalTermination": ("0.8.16",),
    "TransientStorageClearingHelperCollision": ("0.8.33",),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", KNOWN_BUGS)
def test_a_known_miscompilation_is_reported_until_it_is_fixed(public_data, write, name):
    source = write("a.sol", re.sub(r"//.*", "", public_data(f"solc-bugs/{name}.sol").read_text()))
    versions = [word for version in KNOWN_BUGS[name] for word in ("--solc", version)]
    assert diff(source, *versions).status == 1
    assert diff(source).status == 0


@pytest.mark.slow
def test_a_mismatch_is_written_and_reduced(runner, tmp_path):
    found = tmp_path / "found.sol"
    assert diff("tests/solidity/assembly.sol", "--solc", "0.8.2", "--output", found).status == 1
    reduced = runner("reduce", found, "--solc", "0.8.2", timeout=900).stdout
    assert "keccak256" in reduced
    assert "advance" not in reduced.split("contract C")[1]


@pytest.mark.slow
def test_afl_drives_abort(native, write, tmp_path):
    """Nearly any change to the seed's calldata makes the builds differ."""
    source = canned("5f35155f55", "60015f55")
    seeds = write("seeds/seed", afl_input(source, bytes(32))).parent
    env = {**os.environ, "AFL_BENCH_UNTIL_CRASH": "1", "AFL_NO_UI": "1", "AFL_NO_AFFINITY": "1"}
    env |= {"AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}
    env = {key: value for key, value in env.items() if not key.endswith("SAN_OPTIONS")}
    flags = ("--solc", native, *TWO_YUL_BUILDS, "--sequences", "0")
    afl = ("afl-fuzz", "-n", "-t", "20000", "-V", "300", "-i", seeds, "-o", tmp_path / "afl")
    subprocess.run([*afl, "--", RUNNER, "solc-diff", "--abort", *flags], env=env, check=True)
    [crashes] = (tmp_path / "afl").rglob("crashes")
    assert set(verdicts(diff(crashes, *flags)).values()) == {"MISMATCH"}
