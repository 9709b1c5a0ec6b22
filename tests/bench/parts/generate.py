"""Calls a second on one core: `runner generate` and forge's invariant testing, on one contract.

Both run the same build of tests/generate/Ledger.sol. Each rate is over the time that the tool
itself reports for its search, without start-up and compiling.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "generate"
ROUNDS = 3
SECONDS = 1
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


def forge_rate(modules: Path, project: Path) -> float:
    forge = next(modules.glob("@foundry-rs/forge-*/bin/forge"))
    command: list[str | Path] = [
        forge,
        "test",
        "--offline",
        "--use",
        FIXTURES / "solc.js",
        "--threads",
        "1",
    ]
    environment = {**os.environ, "NODE_PATH": str(modules)}
    output = subprocess.check_output(command, cwd=project, env=environment, text=True)
    calls = re.search(r"calls: (\d+)", output)
    duration = re.search(r"Suite result: ok.* finished in ([\d.]+)(ms|s)", output)
    if not calls or not duration:
        sys.exit(f"cannot read forge's output:\n{output}")
    return int(calls[1]) / float(duration[1]) * (1000 if duration[2] == "ms" else 1)


def lockstep_rate(runner: Path, project: Path) -> float:
    artifact = project / "out/Ledger.sol/Ledger.json"
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--seconds", str(SECONDS), "--output", folder]
        subprocess.run([runner, "generate", artifact, *flags], check=True, capture_output=True)
        search = json.loads(Path(folder, "Ledger.coverage.json").read_text())["search"]
    return float(search["calls"] / search["seconds"])


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / "src").mkdir()
        (project / "test").mkdir()
        shutil.copy(FIXTURES / "Ledger.sol", project / "src")
        (project / "test/Invariant.t.sol").write_text(INVARIANT)
        (project / "foundry.toml").write_text(SETTINGS)
        rates = [
            (
                forge_rate(build / "tests/node/node_modules", project),
                lockstep_rate(build / "bin/runner", project),
            )
            for _ in range(ROUNDS)
        ]
    theirs, ours = (max(column) for column in zip(*rates, strict=True))
    print(
        f"Calls a second, best of {ROUNDS}: runner generate {ours:,.0f}, forge {theirs:,.0f}",
        end="",
    )
    print(f" ({ours / theirs:.1f}x)")


if __name__ == "__main__":
    main()
