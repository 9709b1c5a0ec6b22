"""`runner generate` on contracts: what it finds, what it writes, and that the suites run."""

import html
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD, ROOT, RUNNER, run_command

FIXTURES = ROOT / "tests/generate"
MODULES = BUILD.resolve() / "tests/node/node_modules"
WITH_MODULES = {**os.environ, "NODE_PATH": str(MODULES)}
KINDS = (FIXTURES / "Kinds.sol").read_text()
OTHERS = """
pragma solidity ^0.8.24;
abstract contract Unfinished { function f() public virtual; }
contract Stubborn { constructor() { revert("never"); } function f() public {} }
contract Pointer {
    function(uint256) pure returns (uint256) step = down;
    function down(uint256 n) internal pure returns (uint256) { return n < 2 ? 1 : n * down(n - 1); }
    function up(uint256 n) internal pure returns (uint256) { require(n != 9876543); return n; }
    function turn() external { step = up; }
    function run(uint256 n) external view returns (uint256) { return step(n); } // <b>&
}
"""
SOURCES = {
    "Kinds.sol": KINDS,
    "Ledger.sol": (FIXTURES / "Ledger.sol").read_text(),
    "Others.sol": OTHERS,
}


@pytest.fixture(scope="module")
def build():
    """solc's standard input and output for SOURCES, under contracts/."""
    request = {
        "language": "Solidity",
        "sources": {f"contracts/{name}": {"content": text} for name, text in SOURCES.items()},
        "settings": {"outputSelection": {"*": {"*": ["abi", "evm"], "": ["ast"]}}},
    }
    done = run_command("node", FIXTURES / "solc.js", stdin=json.dumps(request), env=WITH_MODULES)
    return {"input": request, "output": json.loads(done.stdout)}


def compiled(build):
    for path, contracts in build["output"]["contracts"].items():
        for name, contract in contracts.items():
            yield (
                path,
                name,
                contract,
                contract["evm"]["bytecode"],
                contract["evm"]["deployedBytecode"],
            )


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def truffle_project(build, folder):
    def named(code):
        return "0x" + re.sub(r"__\$\w{34}\$__", "__Halves".ljust(40, "_"), code["object"])

    for path, name, contract, creation, runtime in compiled(build):
        artifact = {
            "contractName": name,
            "abi": contract["abi"],
            "bytecode": named(creation),
            "deployedBytecode": named(runtime),
            "sourceMap": creation["sourceMap"],
            "deployedSourceMap": runtime["sourceMap"],
            "source": build["input"]["sources"][path]["content"],
            "sourcePath": path,
            "ast": build["output"]["sources"][path]["ast"],
        }
        save(folder / f"build/contracts/{name}.json", artifact)
    return folder / "build/contracts"


def hardhat_project(build, folder, version):
    for path, name, contract, creation, runtime in compiled(build):
        artifact = {
            "contractName": name,
            "sourceName": path,
            "abi": contract["abi"],
            "bytecode": "0x" + creation["object"],
            "deployedBytecode": "0x" + runtime["object"],
            "linkReferences": creation["linkReferences"],
            "deployedLinkReferences": runtime["linkReferences"],
        }
        if version == 2:
            save(
                folder / f"artifacts/{path}/{name}.dbg.json",
                {"buildInfo": "../../build-info/1.json"},
            )
        else:
            artifact |= {"buildInfoId": "1", "inputSourceName": path}
        save(folder / f"artifacts/{path}/{name}.json", artifact)
    save(
        folder / "artifacts/build-info/1.json", build if version == 2 else {"input": build["input"]}
    )
    save(folder / "artifacts/build-info/1.output.json", {"output": build["output"]})


@pytest.fixture(scope="module")
def artifacts(build, tmp_path_factory):
    return truffle_project(build, tmp_path_factory.mktemp("truffle"))


def generate(output, *arguments, calls=3000):
    return run_command(
        RUNNER, "generate", *arguments, "--output", output, "--calls", calls, timeout=900
    )


def report_of(output, name):
    return json.loads((output / f"{name}.coverage.json").read_text())


def forge(folder, *arguments):
    executable = next(MODULES.glob("@foundry-rs/forge-*/bin/forge"))
    flags = ("--offline", "--use", FIXTURES / "solc.js")
    return run_command(executable, *arguments, *flags, cwd=folder, env=WITH_MODULES, timeout=900)


def assert_passes_under_forge(folder, count, *flags):
    done = forge(folder, "test", *flags)
    assert f" {count} tests passed, 0 failed" in done.stdout, done.stdout[-4000:] + done.stderr


def assert_replays(output, name, plugin):
    """Every case passes, and the plugin's own trace shows just the pcs that the report claims."""
    report = report_of(output, name)
    cases = sorted((output / name).glob("*.evm"))
    verdicts = run_command(RUNNER, "--plugin_path", plugin, output / name).verdicts
    assert list(verdicts.values()) == ["PASS"] * report["tests"]
    traced = run_command(BUILD / "tests/executed_pcs", BUILD / "lib/lockstep" / plugin, *cases)
    assert sorted(set(map(int, traced.stdout.split()))) == report["executed_pcs"]


@pytest.fixture(scope="module")
def kinds(artifacts, tmp_path_factory):
    output = tmp_path_factory.mktemp("kinds")
    done = generate(output, artifacts / "Kinds.json", calls=200000)
    assert done.status == 0, done.stderr
    return output


def line_of(text):
    return KINDS[: KINDS.index(text)].count("\n") + 1


def test_a_suite_reaches_what_each_kind_of_input_guards(kinds):
    tests = (kinds / "Kinds.t.sol").read_text()
    for expected in [
        'abi.encodeWithSignature("Error(string)", "wrong key")',
        'assertEmitted(subject, "Placed(address,string,(int16,bytes3,string[]))"',
        "-1234",
        "uint8(77)]",
        r'"r\xc3\xa9v\xc3\xa9l\xc3\xa9"',
        '"password(string)", "open sesame"',
        '"TooEarly(uint256)"',
        "passBlocks(",
        '"refused"',
        '"a contract"',
        '"nobody"',
        '"absent"',
        ', 3 ether, "")',
        "depends on the gas that is left",
    ]:
        assert expected in tests
    report = report_of(kinds, "Kinds")
    for guard in ["wrong block", "reentered", "no match", "not seven"]:
        ways = [b for b in report["covered_branches"] if b.get("line") == line_of(guard)]
        assert {"passes", "reverts"} <= {branch["outcome"] for branch in ways}, guard

    (bug,) = [bug for bug in report["likely_bugs"] if "assert" in bug["what"]]
    assert (bug["what"], bug["line"]) == ("failed assert in linked", line_of("assert("))
    # Transient storage does not outlast a call, so this branch is dead.
    (dead,) = [b for b in report["missed_branches"] if b.get("line") == line_of("if tload")]
    assert dead["nearest"].startswith("reached")
    assert_replays(kinds, "Kinds", "model")


def test_the_reports_agree_on_code_with_function_pointers(artifacts, tmp_path):
    generate(tmp_path, artifacts / "Pointer.json", calls=30000)
    report = report_of(tmp_path, "Pointer")
    covered = [branch for branch in report["covered_branches"] if not branch["in_constructor"]]
    assert len(covered) == report["covered"] < report["branches"]
    assert "9876543" in (tmp_path / "Pointer.t.sol").read_text()

    branches = report["covered_branches"] + report["missed_branches"]
    lcov = (tmp_path / "Pointer.lcov").read_text()
    assert "SF:contracts/Others.sol\n" in lcov
    assert f"BRF:{sum('line' in branch for branch in branches)}\n" in lcov
    assert "DA:9,1\n" in lcov and "DA:4," not in lcov

    page = (tmp_path / "Pointer.html").read_text()
    assert "<b>&" not in page and "// <b>&" in html.unescape(page)
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r'id="(.*?)"', page))
    assert all(f'href="#{branch["test"]}"' in page for branch in covered if "line" in branch)


def test_a_suite_is_small_and_its_values_are_plain(artifacts, tmp_path):
    generate(tmp_path, artifacts / "Ledger.json", calls=20000)
    tests = (tmp_path / "Ledger.t.sol").read_text()
    body = re.search(r"function test_move_emits_Moved\(\).*?\n    }", tests, re.DOTALL)[0]
    assert len(re.findall(r" call\(", body)) <= 2 and not re.search(r"\d{4}", body)
    report = report_of(tmp_path, "Ledger")
    assert report["calls"] <= report["tests"] < report["covered"]


def test_forge_passes_a_suite_and_fails_it_once_the_contract_changes(write, tmp_path):
    source = write("src/Ledger.sol", SOURCES["Ledger.sol"])
    write("foundry.toml", "[profile.default]\n")
    assert forge(tmp_path, "build").status == 0
    assert generate(tmp_path / "test", tmp_path, "--ignore_function", "move").status == 0
    report = report_of(tmp_path / "test", "Ledger")
    assert report["covered_branches"][0]["file"] == "src/Ledger.sol"
    assert_passes_under_forge(tmp_path, report["tests"])

    source.write_text(SOURCES["Ledger.sol"].replace("return true", "return false"))
    assert re.search(r"\[FAIL: return data.*\] test_take", forge(tmp_path, "test").stdout)


def test_a_case_fails_on_an_evm_that_answers_otherwise(runner, artifacts, tmp_path):
    generate(tmp_path, artifacts / "Ledger.json")
    (case,) = (tmp_path / "Ledger").glob("test_move_reverts_too_little.evm")
    assert runner(case).status == 0
    case.write_text(case.read_text().replace(b"too little".hex()[-8:], "00000000"))
    assert runner(case).status == 1


@pytest.mark.parametrize("version", [2, 3])
def test_a_hardhat_project_gives_what_truffles_does(build, artifacts, tmp_path, version):
    hardhat_project(build, tmp_path / "project", version)
    generate(tmp_path / "a", tmp_path / "project", "--contract", "Kinds")
    generate(tmp_path / "b", artifacts.parents[1], "--contract", "Kinds")
    for name in ["Kinds.t.sol", "Kinds.lcov"]:
        assert (tmp_path / "a" / name).read_text() == (tmp_path / "b" / name).read_text()


def test_a_source_is_compiled_and_one_bad_contract_does_not_stop_the_rest(write, tmp_path):
    done = generate(tmp_path / "out", write("Others.sol", OTHERS))
    assert done.status == 2
    assert 'Stubborn: the constructor always reverts, as with Error("never")' in done.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.t.sol")] == ["Pointer.t.sol"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"abi": None}, "the ABI is not an array"),
        ({"abi": [{"name": "f", "inputs": [{"type": "uint7"}]}]}, "entry 1 of the ABI: 'uint7'"),
        ({"abi": [{"name": "f", "inputs": [{"type": "()[]"}]}]}, "entry 1 of the ABI: '()[]'"),
        ({"bytecode": "0x60015ff3", "deployedBytecode": "0x00"}, "it has no branch"),
        ({"bytecode": "0x60zz"}, "not pairs of hexadecimal digits, at byte 1"),
        ({"bytecode": "0x600"}, "not pairs of hexadecimal digits"),
        ({"bytecode": 5}, '"bytecode" is missing or empty'),
        ({"deployedBytecode": None}, '"deployedBytecode" is missing or empty'),
        ({"deployedBytecode": "0x00"}, "deploys other code than the artifact's"),
        ({"bytecode": "0x73" + "__Gone".ljust(40, "_")}, "needs the library Gone"),
        ({"bytecode": "0x"}, "Ledger is abstract or an interface"),
        ({"bytecode": "0x5b5f56"}, "the constructor always fails"),
    ],
)
def test_a_malformed_artifact_is_named(artifacts, tmp_path, change, message):
    save(tmp_path / "a.json", json.loads((artifacts / "Ledger.json").read_text()) | change)
    done = generate(tmp_path / "out", tmp_path / "a.json", calls=3)
    assert done.status == 2 and message in done.stderr and "a.json" in done.stderr


def test_a_folder_gives_its_contracts_but_no_library_and_nothing_abstract(build, tmp_path):
    folder = truffle_project(build, tmp_path)
    # As the IR pipeline compiles it: without the check of its own address in front.
    library = json.loads((folder / "Halves.json").read_text())
    save(folder / "Halves.json", library | {"deployedBytecode": "0x00"})
    done = generate(tmp_path / "out", tmp_path, "--ignore_file", "Kinds.json", calls=100)
    assert "Halves" not in done.stderr
    written = sorted(path.name for path in (tmp_path / "out").glob("*.t.sol"))
    assert written == ["Ledger.t.sol", "Pointer.t.sol"]


def test_what_is_no_artifact_is_refused(write, tmp_path):
    assert "a.json:2: not JSON" in generate(tmp_path, write("a.json", '{"abi":\n[')).stderr
    assert "is no artifact" in generate(tmp_path, write("b.json", "{}")).stderr
    assert "holds no contract" in generate(tmp_path, write("empty/c.json", "{}").parent).stderr


@pytest.mark.parametrize("algorithm", ["dynamosa", "plain-dynamosa", "random"])
def test_a_seed_and_a_budget_of_calls_give_one_suite(artifacts, tmp_path, algorithm):
    for folder in "ab":
        generate(
            tmp_path / folder, artifacts / "Ledger.json", "--algorithm", algorithm, "--seed", 7
        )
    assert (tmp_path / "a/Ledger.t.sol").read_text() == (tmp_path / "b/Ledger.t.sol").read_text()
    assert report_of(tmp_path / "a", "Ledger")["covered"] > 20


def test_guidance_finds_what_random_search_does_not(artifacts, tmp_path):
    done = generate(tmp_path, artifacts / "Kinds.json", "--algorithm", "random")
    assert "the constructor always reverts" in done.stderr
    assert generate(tmp_path, artifacts / "Kinds.json").status == 0


def test_solars_config_is_read_and_flags_win(artifacts, write, tmp_path):
    deployer = "0x00000000000000000000000000000000DeaDBeef"
    config = write(
        "Config.ini",
        b"\xef\xbb\xbf[Parameters]\r\n; note\r\nmax_accounts = 2\r\nexecution_times=2\r\n"
        b"IgnoreFunctions = ['move(address, uint96)', \"take\"]\r\nignoreStateVariables = True\r\n"
        b"deploying_accounts = \"['"
        + deployer.encode()
        + b"']\"\r\nETH_port = http://localhost\r\n",
    )
    done = generate(tmp_path, artifacts / "Ledger.json", "--config", config, "--accounts", 1)
    assert done.status == 0, done.stderr
    tests = (tmp_path / "run-2/Ledger.t.sol").read_text()
    assert set(re.findall(r'encodeWithSignature\("(\w+)', tests)) == {"add"}
    assert f"USER_2 = {deployer};" in tests and "deploy(USER_1" not in tests

    for line, message in [
        ("max_acounts = 2", "no setting"),
        ("passTime = maybe", "True or False"),
        ("passTime = True#x # why", "not 'True#x'"),
    ]:
        done = generate(tmp_path, artifacts, "--config", write("bad.ini", f"[CFG]\n{line}\n"))
        assert "bad.ini:2: " in done.stderr and message in done.stderr


def test_a_second_run_replaces_its_own_files_and_no_others(artifacts, write, tmp_path):
    own = write("Ledger/test_mine.evm", "# mine\n")
    generate(tmp_path, artifacts / "Ledger.json")
    generate(tmp_path, artifacts / "Ledger.json", "--ignore_function", "move")
    assert own.exists() and not list(tmp_path.glob("Ledger/test_move*"))

    own = write("Ledger.t.sol", "// mine\n")
    assert "is not a generated file" in generate(tmp_path, artifacts / "Ledger.json").stderr
    assert own.read_text() == "// mine\n"


@pytest.mark.parametrize("name", ["Ledger.html", "Ledger.lcov", "Ledger.coverage.json"])
def test_a_users_file_with_a_reports_name_is_kept(artifacts, write, tmp_path, name):
    own = write(name, "Ledger, by hand\n")
    done = generate(tmp_path, artifacts / "Ledger.json")
    assert done.status == 2 and f"{name} is not a generated file" in done.stderr
    assert list(tmp_path.iterdir()) == [own] and own.read_text() == "Ledger, by hand\n"


def test_a_second_run_keeps_what_was_edited_or_copied(artifacts, tmp_path):
    generate(tmp_path, artifacts / "Ledger.json")
    edited = tmp_path / "Ledger/test_move_reverts_too_little.evm"
    copy = Path(shutil.copy(edited, tmp_path / "Ledger/test_kept.evm"))
    edited.write_text(edited.read_text() + "gas_used 1\n")
    for path in tmp_path.glob("Ledger.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert generate(tmp_path, artifacts / "Ledger.json", "--ignore_function", "move").status == 0
    assert copy.exists() and list(tmp_path.glob("Ledger/test_move*")) == [edited]

    suite = tmp_path / "Ledger.t.sol"
    suite.write_text(suite.read_text() + "// mine\n")
    assert "has been edited" in generate(tmp_path, artifacts / "Ledger.json").stderr
    assert suite.read_text().endswith("// mine\n")


def test_a_contracts_name_that_matches_nothing_is_refused(artifacts, tmp_path):
    done = generate(tmp_path, artifacts, "--contract", "Ledger", "--contract", "Legder", calls=100)
    assert done.status == 2 and "--contract Legder: no input has" in done.stderr


def test_runtime_code_of_the_right_size_must_still_be_what_is_deployed(artifacts, tmp_path):
    artifact = json.loads((artifacts / "Ledger.json").read_text())
    other = artifact["deployedBytecode"].replace("604052", "604053", 1)
    save(tmp_path / "a.json", artifact | {"deployedBytecode": other})
    assert "deploys other code" in generate(tmp_path / "out", tmp_path / "a.json").stderr


def test_a_draw_from_the_gas_passes_under_forge_and_its_folder_serves_again(write, tmp_path):
    draw = "uint256(keccak256(abi.encode(gasleft()))) % 8 == 0"
    functions = "".join(
        f"function draw{n}() external view returns (bool) {{ return {draw}; }}\n" for n in range(8)
    )
    write("Draw.sol", f"pragma solidity ^0.8.24;\ncontract Draw {{\n{functions}}}\n")
    output = tmp_path / "generated"
    assert generate(output, tmp_path).status == 0
    assert "assertReturned(abi" not in (output / "Draw.t.sol").read_text()
    assert_passes_under_forge(output, report_of(output, "Draw")["tests"])
    assert generate(output, tmp_path).status == 0


@pytest.mark.parametrize(
    ("body", "calls", "expected"),
    [
        ("require(a == 3001); for (; b < a; b++) c += b; return c;", 2000, r"\(3001, "),
        pytest.param(
            "require(a > 4000 && a < 40000); for (; a > 0; a--) new bytes(32); return 1;",
            4000,
            r"\(",
            marks=pytest.mark.slow,
        ),
        ("require(a == 2 && b > 1 ether && c == b + 17);", 5000, r"\(2, \d{19}"),
    ],
    ids=["a long loop", "a loop that can run out of gas", "the last part of a conjunction"],
)
def test_a_check_is_passed_that_hides(write, tmp_path, body, calls, expected):
    function = f"function f(uint a, uint b, uint c) external pure returns (uint) {{ {body} }}"
    source = write("Hard.sol", f"pragma solidity ^0.8.24;\ncontract Hard {{ {function} }}\n")
    generate(tmp_path, source, calls=calls)
    assert re.search(f"f{expected}.* returns", (tmp_path / "Hard.html").read_text())


def test_an_interruption_keeps_the_best_suite_so_far(runner, artifacts, tmp_path):
    command = [
        RUNNER,
        "generate",
        artifacts / "Ledger.json",
        "--seconds",
        "0",
        "--output",
        tmp_path,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert b"goals after" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert b"Interrupted" in process.communicate(timeout=60)[0]
    assert process.returncode == -signal.SIGINT
    assert runner(tmp_path / "Ledger").status == 0


@pytest.mark.slow
def test_every_kind_of_test_passes_on_revm_and_under_forge(kinds, require_plugin):
    require_plugin("revm")
    assert_replays(kinds, "Kinds", "revm")
    assert_passes_under_forge(kinds, report_of(kinds, "Kinds")["tests"])


@pytest.mark.slow
def test_openzeppelin_suites_pass_on_revm_and_under_forge(require_plugin, tmp_path):
    require_plugin("revm")
    shutil.copytree(MODULES / "@openzeppelin", tmp_path / "node_modules/@openzeppelin")
    source = Path(shutil.copy(FIXTURES / "Modern.sol", tmp_path))
    output = tmp_path / "generated"
    assert generate(output, source, calls=300000).status == 0
    behaviours = {
        "Token": ["ERC20InsufficientAllowance", "OwnableUnauthorizedAccount", '"Approval('],
        "Collection": ["ERC721InvalidReceiver", "ERC721IncorrectOwner", '"item/'],
        "Vault": ['"Deposit(', '"Withdraw(', "ERC4626ExceededMaxRedeem"],
    }
    for name, expected in behaviours.items():
        assert_replays(output, name, "revm")
        tests = (output / f"{name}.t.sol").read_text()
        assert [text for text in expected if text not in tests] == []
    count = sum(report_of(output, name)["tests"] for name in behaviours)
    assert_passes_under_forge(output, count)
    assert_passes_under_forge(output, count, "-vvv")
