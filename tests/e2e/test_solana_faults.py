"""Solana's commands are killed, or fill their disk: each file is whole or absent."""

import random
import shutil
import signal
import subprocess
import time

import pytest
from octane_mock import User, files_in, serving
from solana_helpers import field, fixture, mock

from conftest import BUILD, RUNNER, eventually, run_command

HAS_DOWNLOADS = (BUILD / "lib/lockstep/http-get").exists()
# Where each reads and writes, below the folder that it runs in.
COMMANDS = {
    "regenerate": ["regenerate-fixtures", "-i", "in", "-o", "in", "-t"],
    "mass-regenerate": ["mass-regenerate-fixtures", "-i", "in", "-o", "out", "-t"],
    "create": ["create-fixtures", "-i", "in", "-o", "out", "-s"],
    "logs": ["exec-fixtures", "-i", "in", "-o", "out", "-sf", "-ch", "5", "-t"],
    "download": ["download-fixtures", "-n", "instr", "-o", "out"],
}


class Job:
    """A command, the files that it starts with, and those that it leaves when undisturbed."""

    def __init__(self, tmp_path, octane, name, count):
        self.user = User(tmp_path, octane.url)
        self.words = [RUNNER, *COMMANDS[name], *[mock()] * (name != "download")]
        self.before = {}
        generator = random.Random(1)
        for number in range(count):
            stale = fixture(field(5, generator.randbytes(6000)), b"")
            if name == "download":
                octane.bug(f"bug{number}", stale)
            else:
                self.before[f"in/fixtures/{number:03}.fix"] = stale
                self.before[f"in/notes/{number // 10}.md"] = stale
        self.reset()
        self.status = self.start().wait()
        self.after = self.user.files
        self.changes = sorted(n for n in self.after if self.after[n] != self.before.get(n))
        assert self.status == (name == "logs")
        assert len(self.changes) >= count

    def reset(self):
        shutil.rmtree(self.user.folder)
        self.user.folder.mkdir()
        for name, contents in self.before.items():
            (self.user.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.user.folder / name).write_bytes(contents)

    def start(self):
        place = {"cwd": self.user.folder, "env": self.user.environment}
        return subprocess.Popen(self.words, stdout=subprocess.DEVNULL, **place)

    def has_written(self, name):
        path = self.user.folder / name
        return path.exists() and path.stat().st_size == len(self.after[name])

    def check(self, files):
        assert set(self.before) <= set(files) <= set(self.after)
        for name, contents in files.items():
            # An interrupted log ends after a whole entry.
            is_log = name.endswith(".txt") and contents.endswith(b"-" * 20 + b"\n")
            if not (is_log and self.after[name].startswith(contents)):
                assert contents in (self.before.get(name), self.after[name]), name


@pytest.fixture(params=COMMANDS)
def job(request, tmp_path):
    if request.param == "download" and not HAS_DOWNLOADS:
        pytest.skip("built without libcurl")
    with serving() as octane:
        yield lambda count: Job(
            tmp_path, octane, request.param, 10 if request.param == "download" else count
        )


@pytest.mark.parametrize("rounds", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_a_killed_command_leaves_whole_files_and_can_be_run_again(job, descendants, rounds):
    job = job(300)
    job.user.environment["LOCKSTEP_TEST"] = str(job.user.folder.parent)
    generator = random.Random(2)
    for turn in range(rounds):
        job.reset()
        number = (signal.SIGKILL, signal.SIGINT)[turn % 2]
        moment = generator.choice(job.changes[: len(job.changes) // 2])
        process = job.start()
        while process.poll() is None and not job.has_written(moment):
            time.sleep(0.0005)
        process.send_signal(number)
        status = process.wait()
        assert eventually(lambda: not descendants())
        job.check(job.user.files)
        assert status == -number or (status, job.user.files) == (job.status, job.after)
    assert (job.start().wait(), job.user.files) == (job.status, job.after)


def test_a_full_disk_loses_nothing_and_is_told(job, own_mounts, tmp_path):
    job = job(40)
    job.reset()
    script = """PATH=/usr/bin:/bin; mkdir disk && mount -t tmpfs -o size=1m none disk || exit 9
        cp -r work/. disk && cd disk
        head -c 30000 /dev/zero >room; cat /dev/zero >ballast 2>/dev/null; rm room
        "$@"; status=$?
        rm ballast; cp -r . ../left; exit $status"""
    words = [shutil.which(own_mounts[0]), *own_mounts[1:], "/bin/sh", "-c", script, "sh"]
    run = run_command(*words, *job.words, cwd=tmp_path, env=job.user.environment)
    assert run.status in ((2,) if job.status else (1,))
    assert "No space left on device" in run.stdout + run.stderr
    job.check(files_in(tmp_path / "left"))
