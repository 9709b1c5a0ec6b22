"""SolAR's benchmark: branches covered, calls and time, for each contract that it has results for.

SOLAR is a checkout of AGSolT/SolAR. SOLAR_DATA holds solar-results.csv, with a row for each
contract, and solar-targets.csv, with SolAR's branches as program counters for some of them. Every
suite is run on revm, whose trace must show the program counters that the report claims.
"""

import csv
import json
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from timing import Bench, run

ALGORITHMS = ("dynamosa", "plain-dynamosa", "random")
CALLS_TO_COMPARE = 100_000


@dataclass
class Contract:
    name: str
    artifact: Path
    targets: list[int]
    solar_executed: float
    solar_calls: float


@dataclass
class Result:
    targets: int
    covered: int
    branches: int
    calls: int
    seconds: float


def read_contracts(artifacts: Path, data: Path) -> list[Contract]:
    targets = defaultdict(list)
    with (data / "solar-targets.csv").open() as file:
        for row in csv.DictReader(file):
            targets[row["name"]].append(int(row["target_pc"]))
    contracts = []
    with (data / "solar-results.csv").open() as file:
        for row in csv.DictReader(file):
            artifact = artifacts / row["artifact"].rpartition(":")[2]
            if not artifact.is_file():
                print(f"left out {row['name']}: there is no {artifact}", file=sys.stderr)
                continue
            executed = float(row["dynamosa_replay_executed_mean"])
            calls = float(row["dynamosa_calls_in_distinct_tests_mean"])
            contracts.append(Contract(row["name"], artifact, targets[row["name"]], executed, calls))
    return contracts


def confirm(bench: Bench, cases: list[Path], executed: set[int]) -> None:
    plugin = bench.executable("revm").parent
    run([bench.runner, "--plugin_path", plugin, *cases]).find(f"^Passed {len(cases)} out of")
    traced = run([bench.build / "tests/executed_pcs", plugin, *cases]).output
    if set(map(int, traced.split())) != executed:
        sys.exit(f"{cases[0].parent.name}: revm executes other program counters")


def generate(bench: Bench, contract: Contract, *flags: str, confirms: bool = False) -> Result:
    folder = bench.scratch / "generated"
    sample = run([bench.runner, "generate", contract.artifact, "--output", folder, *flags])
    report = json.loads(next(folder.glob("*.coverage.json")).read_text())
    executed = set(report["executed_pcs"])
    if confirms:
        confirm(bench, sorted(folder.glob("*/*.evm")), executed)
    shutil.rmtree(folder)
    hit = sum(pc in executed for pc in contract.targets)
    return Result(hit, report["covered"], report["branches"], report["calls"], sample.seconds)


def print_by_contract(contracts: list[Contract], results: list[Result]) -> None:
    print(
        "| Contract | SolAR's targets | SolAR executes | Lockstep executes | JUMPI outcomes |",
        end="",
    )
    print(" Calls | SolAR's calls | Seconds |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for contract, result in zip(contracts, results, strict=True):
        listed = f"{len(contract.targets)} | {contract.solar_executed:.1f} | {result.targets}"
        print(
            f"| {contract.name} | {listed if contract.targets else '| |'} |"
            f" {result.covered} of {result.branches} | {result.calls} |"
            f" {contract.solar_calls:.1f} | {result.seconds:.2f} |"
        )
    listed_contracts = [contract for contract in contracts if contract.targets]
    print(
        f"| All | {sum(len(c.targets) for c in contracts)} |"
        f" {sum(c.solar_executed for c in listed_contracts):.1f} |"
        f" {sum(r.targets for r in results)} |"
        f" {sum(r.covered for r in results)} of {sum(r.branches for r in results)} |"
        f" {sum(r.calls for r in results)} | {sum(c.solar_calls for c in contracts):.1f} |"
        f" {sum(r.seconds for r in results):.1f} |"
    )


def spread(values: list[int]) -> str:
    return f"{mean(values):.1f} ({min(values)} to {max(values)})"


def print_by_algorithm(bench: Bench, contracts: list[Contract], seeds: int) -> None:
    print("| Algorithm | SolAR's targets | JUMPI outcomes | Calls in the suites |", end="")
    print(" Runs below SolAR's mean |\n|---|--:|--:|--:|--:|")
    for algorithm in ALGORITHMS:
        flags = ("--algorithm", algorithm, "--calls", str(CALLS_TO_COMPARE), "--seed")
        runs = [
            [generate(bench, contract, *flags, str(seed)) for contract in contracts]
            for seed in range(1, seeds + 1)
        ]
        pairs = [(c, r) for results in runs for c, r in zip(contracts, results, strict=True)]
        print(
            f"| {algorithm} | {spread([sum(r.targets for r in results) for results in runs])} |"
            f" {spread([sum(r.covered for r in results) for results in runs])} |"
            f" {spread([sum(r.calls for r in results) for results in runs])} |"
            f" {sum(r.targets < c.solar_executed for c, r in pairs)} of {len(pairs)} |",
            flush=True,
        )


def measure(bench: Bench) -> None:
    if "SOLAR" not in bench.peers:
        bench.note("SolAR's benchmark", "not measured; SOLAR is not set")
        return
    contracts = read_contracts(Path(bench.peers["SOLAR"]), Path(bench.peers["SOLAR_DATA"]))
    confirms = bench.can_run("The replay on revm", "revm")
    print_by_contract(contracts, [generate(bench, c, confirms=confirms) for c in contracts])
    if "SOLAR_SEEDS" in bench.peers:
        listed = [contract for contract in contracts if contract.targets]
        print_by_algorithm(bench, listed, int(bench.peers["SOLAR_SEEDS"]))
