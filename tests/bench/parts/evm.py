"""The model's EVM beside revm, and the commands on the EVM's files."""

import json
import subprocess
import tarfile
from pathlib import Path

from timing import Bench, duration, medians, run

FUZZ_SECONDS = 3
LOOP = "-- code\nPUSH {}\ntop: JUMPDEST PUSH 1 SWAP1 SUB DUP1 PUSH top JUMPI\n"
STEPS_A_ROUND = 7
CASE = "-- case {0}\n-- call\ndata {0}\n-- expect account\nstorage 0 = {0}\n"


def time_state_tests(bench: Bench, folder: Path) -> None:
    run_all: list[str | Path] = [bench.runner, "--timeout", "300", folder, "--plugin_path"]
    plugins = ["model", "revm"] if bench.can_run("State tests on revm", "revm") else ["model"]
    for plugin in plugins:
        sample = run([*run_all, plugin])
        passed = sample.find(r"^Passed (\d+) out of \1 ")[1]
        bench.note(f"{passed} state tests on {plugin}", sample)
    if "revm" in plugins:
        alone = float(run([bench.build / "tests/revm_alone", folder]).find(r"^([\d.]+) s")[1])
        ratio = sample.cpu_seconds / alone
        bench.note("Of that CPU time, revm's own", f"{duration(alone)}; the run is {ratio:.2f}x")


def time_large_state_test(bench: Bench, folder: Path) -> None:
    tests = {}
    for path in sorted(folder.glob("**/stSStoreTest/*.json")):
        tests.update(json.loads(path.read_text()))
    size = len(json.dumps(tests, indent=4))
    paths = [bench.scratch / "usual.json", bench.scratch / "tenfold.json"]
    for path, factor in zip(paths, (1, 10), strict=True):
        copies = range(factor * max(1, 5_000_000 // size))
        named = {f"{name}_{copy}": test for copy in copies for name, test in tests.items()}
        path.write_text(json.dumps(named, indent=4))
    title = f"One state-test file of {paths[0].stat().st_size / 1e6:.0f} MB"
    usual, tenfold = medians([[bench.runner, path] for path in paths])
    bench.growth(title, usual, tenfold)


def time_growth(bench: Bench, title: str, words: list[str], texts: list[str], flat: bool) -> None:
    paths = [bench.scratch / "usual.evm", bench.scratch / "tenfold.evm"]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    usual, tenfold = medians([[bench.runner, *words, path] for path in paths])
    bench.growth(title, usual, tenfold, is_flat=flat)


def time_own_files(bench: Bench) -> None:
    bench.note("The EVM's suite on the model", medians([[bench.runner, "tests/evm"]])[0])
    code = "-- code\nsstore(0, calldataload(0))\n"
    files = [code + "".join(map(CASE.format, range(1, n + 1))) for n in (10_000, 100_000)]
    time_growth(bench, "A file of 10,000 cases", [], files, flat=False)
    loops = [LOOP.format(steps // STEPS_A_ROUND) for steps in (300_000, 3_000_000)]
    time_growth(bench, "A trace of 300,000 steps", ["trace"], loops, flat=True)
    programs = ["-- code\n" + "mstore(64, add(1, 2))\n" * n for n in (3000, 30_000)]
    for command in ("asm", "disasm"):
        time_growth(bench, f"{command} of 24 KB of code", [command], programs, flat=False)


def time_fuzzing(bench: Bench) -> None:
    flags = ["--seconds", str(FUZZ_SECONDS), "--seed", "1", "--output", str(bench.scratch / "fuzz")]
    sample = run([bench.runner, "fuzz", "--isa", "evm", "--plugin_path", "revm", *flags])
    programs = int(sample.find(r"^(\d+) programs, .*\.$")[1])
    rate, cost = programs / sample.seconds, sample.cpu_seconds / programs
    bench.note("Fuzzing revm", f"{rate:,.0f} programs/s ({duration(cost)} of CPU each)")


def measure(bench: Bench) -> None:
    if bench.can_run("The EVM against revm", "revm"):
        command = [str(bench.build / "tests/evm_speed"), "tests/evm_speed/Workloads.sol"]
        bench.misses += subprocess.run(command, check=False).returncode != 0
        time_fuzzing(bench)
    time_own_files(bench)
    archive = Path(bench.peers.get("STATE_TESTS", ""))
    if not archive.is_file():
        bench.note("State tests", "not measured; STATE_TESTS names no archive of them")
        return
    folder = bench.scratch / "state-tests"
    with tarfile.open(archive) as tests:
        tests.extractall(folder)
    time_state_tests(bench, folder)
    time_large_state_test(bench, folder)
