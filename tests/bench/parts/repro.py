"""The commands that fetch repros, from a server on loopback."""

import json
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from timing import Bench, Command, Sample, medians, run

USUAL = 20
LISTED = 10_000
LIST = "contrib/test/test-vectors-fixtures/instr-fixtures/all.list"


class Octane(ThreadingHTTPServer):
    """Each repro is an Instr Context of its own, on which the two mocks differ."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers: dict[str, bytes] = {}

    def offer(self, count: int) -> None:
        bugs = []
        for number in range(count):
            self.answers[f"/{number}"] = b"\x2a\x0b\0\0\xff" + number.to_bytes(8, "little")
            bug = {"hash": str(number), "lineage": "instr", "status": "reproducible"}
            bugs.append({**bug, "artifact_gcs_urls": f"{self.url}/{number}"})
        self.answers["/api/bugs"] = json.dumps({"bugs": bugs}).encode()
        self.answers["/api/bugs/0"] = json.dumps({"bug": bugs[0]}).encode()


class Handler(BaseHTTPRequestHandler):
    server: Octane

    def do_GET(self) -> None:
        answer = self.server.answers[self.path.partition("?")[0]]
        with suppress(OSError):
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(answer) + answer
            )


def measure_with(bench: Bench, octane: Octane) -> None:
    mocks = bench.build / "tests/sol_compat"
    targets: Command = ["-s", mocks / "plain.so", "-t", mocks / "faulty.so"]
    start: Command = ["env", "no_proxy=127.0.0.1", f"OCTANE_API_ORIGIN={octane.url}", bench.runner]

    def time(count: int, name: str, *flags: str | Path) -> Sample:
        octane.offer(count)
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        (folder / LIST).parent.mkdir(parents=True)
        (folder / LIST).write_text("dump/test-vectors/instr/first.fix\n")
        repositories: Command = ["-fd", folder, "-tv", folder, "--list", "1"]
        words = [
            *start,
            name,
            *flags,
            "-o",
            folder,
            *(repositories if name == "create-env" else []),
        ]
        sample = run(words, (1,) if name.startswith("debug") else (0,))
        sample.find(r"^Downloads: \d+ saved, 0 present, 0 failed|^Results: |^Added ")
        return sample

    listings = []
    for count in (LISTED, 10 * LISTED):
        octane.offer(count)
        listings += medians([[*start, "list-repros", "-l", "instr"]])
    bench.growth(f"list-repros, {LISTED:,} repros", listings[0], listings[1])
    for name in ("download-fixture", "download-crash", "debug-mismatch"):
        bench.note(name, time(1, name, "0", "-l", "instr", *(targets if "debug" in name else [])))
    for name in ("download-fixtures", "download-crashes", "debug-mismatches", "create-env"):
        flags = ["-n", "instr", *([] if "download" in name else targets)]
        usual, tenfold = (time(count, name, *flags) for count in (USUAL, 10 * USUAL))
        bench.growth(f"{name}, {USUAL} repros", usual, tenfold, is_flat=True)


def measure(bench: Bench) -> None:
    if not (bench.build / "lib/lockstep/http-get").exists():
        bench.note("Repro downloads", "not measured; they need libcurl")
        return
    with Octane() as octane:
        threading.Thread(target=octane.serve_forever, daemon=True).start()
        measure_with(bench, octane)
        octane.shutdown()
