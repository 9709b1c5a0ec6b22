"""The model's EVM, side by side with revm."""

import subprocess

from timing import Bench


def measure(bench: Bench) -> None:
    if bench.can_run("The EVM against revm", "revm"):
        command = [str(bench.build / "tests/evm_speed"), "tests/evm_speed/Workloads.sol"]
        bench.misses += subprocess.run(command, check=False).returncode != 0
