"""Runs the parts of the benchmark: each module in parts/ has a function `measure(bench)`."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from timing import Bench

PARTS = sorted(path.stem for path in (Path(__file__).parent / "parts").glob("*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    peers = dict(peer.split("=", 1) for peer in options.peer)
    misses = 0
    for part in options.only:
        print(f"\n== {part}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.build.resolve(), Path(scratch), peers)
            importlib.import_module(f"parts.{part}").measure(bench)
            misses += bench.misses
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
