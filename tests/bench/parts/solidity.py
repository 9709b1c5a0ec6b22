"""solc-diff and the Solidity fuzzers, beside solc's own time for the same builds."""

import json
import os
import re
from pathlib import Path

from timing import Bench, Command, duration, run

TWO_BUILDS = ["--build", "legacy", "--build", "legacy+opt"]
FUNCTIONS_IN_24_KB = 52
FUZZED_PROGRAMS = {"solidity": 20, "yul": 200}


def contract(functions: int) -> str:
    bodies = "".join(
        f"""function f{n}(uint256 key, uint64 amount) external returns (uint256) {{
            require(amount > {n}, "the amount is below {n}");
            lists[key ^ {n}].push(amount);
            emit Added(key, total += amount * {n + 2});
            return lists[key].length;
        }}
        """
        for n in range(functions)
    )
    state = "uint256 total; mapping(uint256 => uint64[]) lists; event Added(uint256, uint256);"
    return f"contract C {{ {state} {bodies} }}"


def default_compiler() -> Path:
    version = re.findall(r'DEFAULT_SOLC "(.*)"', Path("isa/evm/solidity/version.h").read_text())[0]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lockstep"
    return Path(os.environ.get("LOCKSTEP_CACHE") or cache) / f"solc/soljson-{version}.js"


def beside_solc(bench: Bench, title: str, words: Command) -> None:
    """The floor is one solc-js that is fed the builds' requests, as a spy has written them down."""
    requests, spy = bench.scratch / "requests", bench.scratch / "soljson.js"
    requests.unlink(missing_ok=True)
    spy.write_text(
        f"""const real = require({json.dumps(str(default_compiler()))});
        const cwrap = (...what) => (input) => {{
          if (input?.includes("sources") && !input.includes("deployedBytecode"))
            require("fs").appendFileSync({json.dumps(str(requests))}, input);
          return real.cwrap(...what)(input, 0, 0);
        }};
        module.exports = {{ ...real, cwrap }};"""
    )
    sample = run([bench.runner, "solc-diff", *words, "--solc", spy, "--jobs", "1"])
    script = 'node --stack-size=4000 -e "$(cat plugins/solc/solcjs.js)" -- "$1" <"$2" >/dev/null'
    floor = run(["sh", "-c", script, "sh", default_compiler(), requests])
    ratio = sample.cpu_seconds / floor.cpu_seconds
    bench.note(title, f"{sample}; {ratio:.2f} times solc's CPU ({duration(floor.cpu_seconds)})")


def folder_of(bench: Bench, count: int) -> Path:
    folder = bench.scratch / f"{count}-files"
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.sol").write_text(contract(1 + number % 3))
    return folder


def measure(bench: Bench) -> None:
    if not bench.can_run("solc-diff", "solc"):
        return
    small, large = bench.scratch / "small.sol", bench.scratch / "large.sol"
    small.write_text(contract(1))
    large.write_text(contract(FUNCTIONS_IN_24_KB))
    diff: Command = [bench.runner, "solc-diff"]
    run([*diff, small, *TWO_BUILDS])  # which installs the compiler
    bench.note("solc-diff, a small contract in 25 builds, on every core", run([*diff, small]))
    beside_solc(bench, "The same with one job", [small])
    beside_solc(bench, "A 24 KB contract in 3 builds", [large, *TWO_BUILDS, "--build", "ir+opt"])
    few, many = folder_of(bench, 3), folder_of(bench, 30)
    beside_solc(bench, "A folder of 30 contracts in 2 builds", [many, *TWO_BUILDS])
    usual, tenfold = (run([*diff, folder, *TWO_BUILDS]) for folder in (few, many))
    bench.growth("A folder of 3, on every core", usual, tenfold, is_flat=True)
    for isa, programs in FUZZED_PROGRAMS.items():
        flags = ["--programs", str(programs), "--seed", "1", "--output", str(bench.scratch / isa)]
        sample = run([bench.runner, "fuzz", "--isa", isa, *flags])
        sample.find(rf"^{programs} programs, .*\.$")
        bench.note(f"Fuzzing {isa}, with warming up", f"{programs / sample.seconds:.1f} programs/s")
