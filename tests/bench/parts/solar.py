"""SolAR's benchmark: branches covered, calls and time, for each contract that it has results for.

    solar.py BUILD ARTIFACTS DATA [--seeds N] [--algorithms A,B] [--plugin NAME] [-- FLAGS]

ARTIFACTS is a checkout of AGSolT/SolAR. DATA holds solar-results.csv, with a row for each contract,
and solar-targets.csv, with SolAR's branches as program counters for some of them. One seed and one
algorithm give a table by contract; more give one by algorithm. With --plugin, every suite is run on
that EVM, and the program counters that its trace shows must be those that the report claims.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean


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


def confirm(options: argparse.Namespace, cases: list[Path], executed: set[int]) -> None:
    plugin = options.build / "lib/lockstep" / options.plugin
    run = [options.build / "bin/runner", "--plugin_path", plugin, *cases]
    if f"Passed {len(cases)} out of {len(cases)} " not in subprocess.check_output(run, text=True):
        sys.exit(f"{cases[0].parent.name}: not every case passes on {options.plugin}")
    traced = subprocess.check_output([options.build / "tests/executed_pcs", plugin, *cases])
    if set(map(int, traced.split())) != executed:
        sys.exit(f"{cases[0].parent.name}: {options.plugin} executes other program counters")


def generate(options: argparse.Namespace, contract: Contract, flags: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        runner = options.build / "bin/runner"
        command = [runner, "generate", contract.artifact, "--output", folder, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        report = json.loads(next(Path(folder).glob("*.coverage.json")).read_text())
        executed = set(report["executed_pcs"])
        if options.plugin:
            confirm(options, sorted(Path(folder).glob("*/*.evm")), executed)
    hit = sum(pc in executed for pc in contract.targets)
    return Result(hit, report["covered"], report["branches"], report["calls"], report["seconds"])


def run_all(options: argparse.Namespace, contracts: list[Contract], *flags: str) -> list[Result]:
    with ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(lambda c: generate(options, c, [*flags, *options.flags]), contracts))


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


def print_by_algorithm(options: argparse.Namespace, contracts: list[Contract]) -> None:
    print("| Algorithm | SolAR's targets | JUMPI outcomes | Calls in the suites |", end="")
    print(" Runs below SolAR's mean |\n|---|--:|--:|--:|--:|")
    for algorithm in options.algorithms.split(","):
        runs = [
            run_all(options, contracts, "--algorithm", algorithm, "--seed", str(seed))
            for seed in range(1, options.seeds + 1)
        ]
        pairs = [(c, r) for run in runs for c, r in zip(contracts, run, strict=True) if c.targets]
        print(
            f"| {algorithm} | {spread([sum(r.targets for r in run) for run in runs])} |"
            f" {spread([sum(r.covered for r in run) for run in runs])} |"
            f" {spread([sum(r.calls for r in run) for run in runs])} |"
            f" {sum(r.targets < c.solar_executed for c, r in pairs)} of {len(pairs)} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("artifacts", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--algorithms", default="dynamosa")
    parser.add_argument("--plugin")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_intermixed_args()
    contracts = read_contracts(options.artifacts, options.data)
    if options.seeds > 1 or "," in options.algorithms:
        print_by_algorithm(options, [contract for contract in contracts if contract.targets])
    else:
        print_by_contract(contracts, run_all(options, contracts, "--algorithm", options.algorithms))


if __name__ == "__main__":
    main()
