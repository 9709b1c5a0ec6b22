"""Under sudo, only a privileged plugin is root. All else is done as the calling user."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import MOCK, RUNNER, eventually, plugin_executable, run_command

CALLER = pwd.getpwnam("nobody")
SECRET = "-- asm\nroot_alone_may_read_this\n"

pytestmark = pytest.mark.usefixtures("root")


@pytest.fixture
def tmp_path(root):
    """A folder of the caller's, with a copy of the build, which may be closed to that user."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, CALLER.pw_uid, CALLER.pw_gid)
        shutil.copytree(plugin_executable("model").parent, folder / "lib/lockstep/model")
        (folder / "bin").mkdir()
        shutil.copy(RUNNER, folder / "bin")
        shutil.copy(MOCK, folder / "bin")
        yield folder


def environment(command="bin/runner a.data"):
    ids = {"SUDO_UID": str(CALLER.pw_uid), "SUDO_GID": str(CALLER.pw_gid)}
    return {**os.environ, **ids, "SUDO_COMMAND": command, "HOME": "/root"}


@pytest.fixture
def sudo(tmp_path):
    def run(*arguments, command="bin/runner a.data", **options):
        words = tmp_path / "bin/runner", *arguments
        return run_command(*words, cwd=tmp_path, env=environment(command), **options)

    return run


@pytest.mark.parametrize("protocol", ["stream", "classic"])
@pytest.mark.parametrize(("privileged", "user"), [(False, CALLER.pw_uid), (True, 0)])
def test_only_a_privileged_folder_is_root(sudo, deed, plugin_folder, protocol, privileged, user):
    folder = plugin_folder("../bin/mock", protocol=protocol, privileged=privileged)
    run = sudo(deed("a.data", "user", result=user), "--plugin_path", folder)
    assert run.messages == {"a.data": ""}


def test_an_executable_is_root_as_under_bpf_conformance(sudo, deed):
    assert sudo(deed("a.data", "user", result=0), "--plugin_path", "bin/mock").status == 0


@pytest.mark.parametrize("role", ["plugin", "reference"])
def test_a_launcher_has_the_callers_home_and_no_way_back(sudo, deed, fake_plugin, tmp_path, role):
    launcher = fake_plugin('{ echo "$HOME"; cat /proc/self/status; } >seen; exec "$@"')
    flag = "--plugin_path" if role == "plugin" else "--reference"
    assert sudo(deed("a.data"), flag, "model", f"--{role}_launcher", launcher).status == 0
    home, *lines = (tmp_path / "seen").read_text().splitlines()
    status = {key: values for key, *values in map(str.split, lines)}
    assert home == CALLER.pw_dir
    assert set(status["Uid:"]) == {str(CALLER.pw_uid)}
    assert set(status["Gid:"] + status["Groups:"]) == {str(CALLER.pw_gid)}
    assert int(status["CapPrm:"][0], 16) == 0


@pytest.mark.parametrize(
    ("command", "owner"),
    [
        ("/usr/bin/timeout 10 ./runner tests", CALLER.pw_uid),
        ("/bin/bash", 0),
        ("/usr/bin/make -C /home/runner/lockstep test", 0),
    ],
)
def test_a_root_shell_stays_root(sudo, deed, tmp_path, command, owner):
    assert sudo(deed("a.data"), "--json", "report.json", command=command).status == 0
    assert (tmp_path / "report.json").stat().st_uid == owner


def test_all_that_is_written_belongs_to_the_caller(sudo, case, tmp_path):
    os.chown(case("a.data", "mov r0, 1; exit"), CALLER.pw_uid, CALLER.pw_gid)
    for command in [
        "record a.data",
        "a.data --json out.json",
        "export a.data --output out/flat",
        "fuzz --plugin_path model --programs 1 --output out/findings",
    ]:
        assert sudo(*command.split()).status == 0
    written = [tmp_path / "a.data", *tmp_path.glob("out*"), *tmp_path.glob("out/**/*")]
    assert len(written) == 7
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in written}
    assert owners == {(CALLER.pw_uid, CALLER.pw_gid)}


def test_what_the_caller_cannot_read_is_not_read(sudo, write, tmp_path):
    write("suite/secret.data", SECRET).chmod(0o640)
    write("suite/a.data", "-- asm @ secret.data\n-- result\n1\n")
    run = sudo("suite")
    assert ["Permission denied" in message for message in run.messages.values()] == [True, True]
    assert "root_alone" not in run.stdout
    assert "as the user who called sudo" in sudo("asm", "suite/secret.data").stderr


@pytest.mark.parametrize(
    "command",
    [
        "roots/a.data --json roots/kept.txt",
        "roots/a.data --json link.txt",
        "record roots/a.data",
        "export roots/a.data --output roots",
        "fuzz --plugin_path model --programs 1 --output roots",
    ],
)
def test_what_the_caller_cannot_write_is_not_written(sudo, case, write, tmp_path, command):
    files = [case("roots/a.data", "mov r0, 1; exit", result=2), write("roots/kept.txt", "root's")]
    before = {path: path.read_text() for path in files}
    (tmp_path / "link.txt").symlink_to("roots/kept.txt")
    run = sudo(*command.split())
    assert run.status != 0
    assert "Permission denied" in run.stdout + run.stderr
    assert {path: path.read_text() for path in (tmp_path / "roots").iterdir()} == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_privileged_plugin_dies_with_the_runner(deed, fake_plugin, descendants, tmp_path, number):
    words = [tmp_path / "bin/runner", deed("a.data"), "--plugin_path", fake_plugin("sleep 99; :")]
    with subprocess.Popen(words, env=environment(), stdout=subprocess.DEVNULL) as process:
        assert eventually(lambda: len(descendants()) == 3)
        process.send_signal(number)
    assert eventually(lambda: not descendants())


def test_no_bundled_plugin_but_the_kernel_is_privileged():
    manifests = Path(__file__).parents[2].glob("plugins/*/plugin.json")
    privileged = [path for path in manifests if json.loads(path.read_text()).get("privileged")]
    assert [path.parent.name for path in privileged] == ["kernel"]
