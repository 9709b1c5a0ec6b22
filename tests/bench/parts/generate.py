"""`runner generate`: its rate of calls beside forge's, and its time on large inputs."""

import json
import shutil
from pathlib import Path
from typing import Any

from timing import Bench, Command, medians, run

FIXTURES = Path("tests/generate").resolve()
ROUNDS = 3
INVARIANT = """
// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
import {Ledger} from "../src/Ledger.sol";

contract LedgerInvariant {
    Ledger ledger;
    function setUp() public { ledger = new Ledger(); }
    function invariant_nothing() public {}
}
"""
SETTINGS = "[profile.default]\n[invariant]\nruns = 100\ndepth = 500\n"
FUNCTION = """
    function step{0}(uint256 amount) external {{
        require(stage >= {1} && amount > {0}, "too early");
        if (amount == {0}7919) stage = {0};
    }}
"""
SUMMARY = r": (\d+ of \d+ branches, \d+ tests)"
CHECK = "ldxb r3, [r1+{0}]\njne r3, {1}, +1\nadd r0, {0}\n"


def forge(bench: Bench, *words: str | Path) -> Command:
    modules = bench.build / "tests/node/node_modules"
    executable = next(modules.glob("@foundry-rs/forge-*/bin/forge"))
    flags: Command = ["--root", bench.scratch, "--offline", "--use", FIXTURES / "solc.js"]
    return ["env", f"NODE_PATH={modules}", executable, *words, *flags]


def generate(bench: Bench, path: Path, *flags: str) -> Command:
    return [bench.runner, "generate", path, "--output", bench.scratch / "generated", *flags]


def report_of(bench: Bench, name: str) -> Any:
    return json.loads((bench.scratch / f"generated/{name}.coverage.json").read_text())


def artifact_of(bench: Bench, name: str) -> Path:
    return bench.scratch / f"out/{name}.sol/{name}.json"


def build_project(bench: Bench) -> None:
    files = {"foundry.toml": SETTINGS, "test/Invariant.t.sol": INVARIANT}
    for name in ("Ledger", "Assembly"):
        files[f"src/{name}.sol"] = (FIXTURES / f"{name}.sol").read_text()
    for name, count in (("Usual", 16), ("Tenfold", 160)):
        functions = "".join(FUNCTION.format(n, n // 10) for n in range(1, count + 1))
        files[f"src/{name}.sol"] = f"contract {name} {{\n    uint256 stage;\n{functions}}}\n"
    for name, text in files.items():
        (bench.scratch / name).parent.mkdir(exist_ok=True)
        (bench.scratch / name).write_text(text)
    library = "node_modules/@openzeppelin"
    shutil.copytree(bench.build / "tests/node" / library, bench.scratch / library)
    run(forge(bench, "build"))


def compare_rates(bench: Bench) -> None:
    """Each rate is over the time that the tool reports for its search."""
    ours, theirs = 0.0, 0.0
    for _ in range(ROUNDS):
        sample = run(forge(bench, "test", "--threads", "1"))
        took, unit = sample.find(r"Suite result: ok.* finished in ([\d.]+)(ms|s)").groups()
        seconds = float(took) / (1000 if unit == "ms" else 1)
        theirs = max(theirs, int(sample.find(r"calls: (\d+)")[1]) / seconds)
        run(generate(bench, artifact_of(bench, "Ledger"), "--seconds", "1"))
        search = report_of(bench, "Ledger")["search"]
        ours = max(ours, search["calls"] / search["seconds"])
    figure = f"{ours:,.0f}; forge {theirs:,.0f}; {ours / theirs:.1f}x"
    bench.report("Calls a second on one thread", figure, "2x", ours >= 2 * theirs)


def time_by_default(bench: Bench, name: str) -> None:
    artifact = artifact_of(bench, name)
    size = len(json.loads(artifact.read_text())["deployedBytecode"]["object"]) / 2000
    sample = run(generate(bench, artifact))
    summary = sample.find(SUMMARY)[1]
    bench.note(f"{name}.sol, {size:.1f} KB, with default settings", f"{sample}; {summary}")


def time_growth(bench: Bench, title: str, paths: list[Path], calls: list[int]) -> None:
    pairs = zip(paths, calls, strict=True)
    usual, tenfold = medians([generate(bench, path, "--calls", str(n)) for path, n in pairs])
    bench.growth(title, usual, tenfold)


def project_of(bench: Bench, count: int) -> Path:
    artifact = json.loads(artifact_of(bench, "Ledger").read_text())
    folder = bench.scratch / f"project-{count}"
    folder.mkdir()
    for number in range(count):
        artifact["metadata"]["settings"]["compilationTarget"] = {"src/Ledger.sol": f"L{number}"}
        (folder / f"L{number}.json").write_text(json.dumps(artifact))
    return folder


def time_program(bench: Bench, count: int) -> None:
    """Each case holds the program, so what is written grows with the square of its checks."""
    checks = "".join(CHECK.format(n % 256, n * 37 % 255 + 1) for n in range(count))
    path = bench.scratch / f"checks{count}.data"
    path.write_text(f"-- asm\nmov r0, 0\n{checks}exit\n")
    sample = run(generate(bench, path))
    size = sum(case.stat().st_size for case in (bench.scratch / "generated" / path.stem).iterdir())
    figure = f"{sample}; {sample.find(SUMMARY)[1]} in {size / 1e6:.1f} MB"
    bench.note(f"A BPF program of {count:,} checks, with default settings", figure)


def measure(bench: Bench) -> None:
    build_project(bench)
    compare_rates(bench)
    for name in ("Ledger", "Assembly", "Tenfold"):
        time_by_default(bench, name)
    contracts = [artifact_of(bench, name) for name in ("Usual", "Tenfold")]
    time_growth(bench, "100,000 calls to a contract of 2.4 KB", contracts, [100_000] * 2)
    ledger = artifact_of(bench, "Ledger")
    time_growth(bench, "A search of 100,000 calls", [ledger] * 2, [100_000, 1_000_000])
    projects = [project_of(bench, count) for count in (20, 200)]
    time_growth(bench, "A project of 20 contracts, 5,000 calls each", projects, [5000] * 2)
    for count in (100, 1000):
        time_program(bench, count)
