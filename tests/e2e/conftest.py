"""Fixtures for tests that use the built commands as a user would."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOCKSTEP_BUILD", ROOT / "build"))
RUNNER = BUILD / "bin/runner"
MOCK = BUILD / "tests/mock"
PUBLIC_DATA = ROOT.parent / "shared/data"

RESULT_LINE = re.compile(r'^(PASS|FAIL|ERROR|SKIP|KNOWN): "(.*?)"(?: (.*))?$', re.MULTILINE)


@dataclass
class Run:
    """A finished command. `verdicts` and `messages` are by the base name of each case."""

    status: int
    output: bytes
    stderr: str

    @property
    def stdout(self):
        return self.output.decode()

    @property
    def verdicts(self):
        return {Path(name).name: kind for kind, name, _ in RESULT_LINE.findall(self.stdout)}

    @property
    def messages(self):
        return {Path(name).name: text for _, name, text in RESULT_LINE.findall(self.stdout)}


def run_command(*words, stdin=b"", cwd=ROOT, timeout=120, **options):
    done = subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in words],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        timeout=timeout,
        **options,
    )
    return Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def limit_resources():
    """For `preexec_fn`: 1 GiB of memory, and too little CPU for quadratic time."""
    # A sanitizer needs terabytes of addresses.
    if b"__asan_init" not in RUNNER.read_bytes():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (100, 100))


def run_with_peak_memory(*arguments):
    """The runner's run, and its kilobytes. A child of Python would count Python's as its own."""
    # ASan holds on to freed memory unless told not to.
    options = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=1"
    timed = ["/usr/bin/time", "--quiet", "--format", "%M", RUNNER, *arguments]
    done = run_command(*timed, env={**os.environ, "ASAN_OPTIONS": options})
    return done, int(done.stderr.split()[-1])


def plugin_executable(name):
    return BUILD / "lib/lockstep" / name / name


@pytest.fixture
def runner():
    """runner(*arguments, stdin=, cwd=, timeout=, env=) runs from the repository's root."""

    def run(*arguments, **options):
        done = run_command(RUNNER, *arguments, **options)
        assert done.status in (0, 1, 2), done.stderr
        return done

    return run


@pytest.fixture
def write(tmp_path):
    """write(name, content) saves bytes, or dedented text, under tmp_path and returns the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def case(write):
    """case("a.data", "mov r0, 3; exit", result=3, mem="00 01") writes a test file.

    Each keyword is a section; an underscore in it stands for a space.
    """

    def save(name, asm, **sections):
        sections = {"asm": asm.replace("; ", "\n"), **sections}
        parts = [f"-- {key.replace('_', ' ')}\n{body}\n" for key, body in sections.items()]
        return write(name, "".join(parts).encode())

    return save


@pytest.fixture
def fake_plugin(write):
    """fake_plugin(source) writes an executable shell script, or with python=True a Python one."""

    def save(source, name="plugin", python=False):
        interpreter = f"{sys.executable} -S" if python else "/bin/sh"
        path = write(name, f"#!{interpreter}\n{textwrap.dedent(source)}\n")
        path.chmod(0o755)
        return path

    return save


@pytest.fixture
def plugin_folder(write):
    """plugin_folder(executable, **fields) writes a folder whose plugin.json names it."""

    def save(executable, name="folder", **fields):
        manifest = {"format": 1, "protocol": "stream", "executable": str(executable), **fields}
        return write(f"{name}/plugin.json", json.dumps(manifest)).parent

    return save


@pytest.fixture
def mock(plugin_folder):
    """The folder of mocks/mock.c, a stream plugin that does what a case's memory spells."""
    return plugin_folder(MOCK, name="mock")


@pytest.fixture
def descendants(tmp_path, monkeypatch):
    """Lists the live processes that this test started, and insists that there are none after it."""
    monkeypatch.setenv("LOCKSTEP_TEST", str(tmp_path))

    def find():
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"LOCKSTEP_TEST={tmp_path}\0".encode() in (process / "environ").read_bytes():
                    found.append(int(process.name))
        return found

    yield find
    eventually(lambda: not find())
    left = find()
    for process in left:
        os.kill(process, signal.SIGKILL)
    assert left == []


@pytest.fixture
def plain(fake_plugin, plugin_folder):
    """The folder of mocks/plain.py, which is like the mock but not on the SDK."""
    source = (Path(__file__).parent / "mocks/plain.py").read_text()
    return plugin_folder(fake_plugin(source, python=True), name="plain")


@pytest.fixture
def deed(case):
    """deed("a.data", "crash") writes a case that has a mock do that, and otherwise return 7."""

    def save(name, word="", **sections):
        sections = sections or {"result": 7}
        return case(name, "mov r0, 7; exit", mem=word.encode().hex(" "), **sections)

    return save


@pytest.fixture
def require_plugin():
    """require_plugin(name) returns a bundled plugin's executable, or skips if it is not built."""

    def require(name):
        if not plugin_executable(name).exists():
            pytest.skip(f"plugins/{name} is not built")
        return plugin_executable(name)

    return require


@pytest.fixture
def root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture
def own_mounts():
    """The words that give a command mounts of its own, which end with it."""
    words = ["unshare", "--mount"] + ["--map-root-user"] * (os.geteuid() != 0)
    if run_command(*words, "mount", "-t", "tmpfs", "none", "/tmp").status != 0:
        pytest.skip("needs a mount namespace")
    return words


@pytest.fixture
def public_data():
    """public_data(path) returns that path under ../shared/data, or skips if it is not there."""

    def require(path):
        if not (PUBLIC_DATA / path).exists():
            pytest.skip(f"../shared/data/{path} is not here")
        return PUBLIC_DATA / path

    return require


@pytest.fixture(autouse=True)
def no_sanitizer_report(tmp_path_factory, monkeypatch):
    """Fails a test during which any process, however deep, wrote a sanitizer's report."""
    folder = tmp_path_factory.mktemp("sanitizer")
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(variable, f"{os.environ.get(variable, '')}:log_path={folder}/report")
    yield
    assert "".join(report.read_text() for report in folder.iterdir()) == ""
