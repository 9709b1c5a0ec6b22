"""A tree of tests from somebody else runs no command, and reaches no file outside itself."""

import json
import shutil

import pytest

from conftest import ROOT

PROGRAM = "mov r0, 1; exit"


@pytest.fixture
def private(write):
    return write("outside/private.data", "-- asm\nnot_for_reports\n")


@pytest.mark.parametrize(
    ("link", "target"), [("b.data", "../outside/private.data"), ("b", "../outside"), ("b", "..")]
)
def test_a_link_out_of_the_tree_is_an_error(runner, case, private, tmp_path, link, target):
    case("tree/a.data", PROGRAM, result=1)
    (tmp_path / "tree" / link).symlink_to(target)
    run = runner(tmp_path / "tree")
    assert run.verdicts == {"a.data": "PASS", link: "ERROR"}
    assert "a link that leads out of the test tree" in run.messages[link]
    assert "not_for_reports" not in run.stdout


def test_a_link_that_is_named_or_stays_in_the_tree_is_followed(runner, case, write, tmp_path):
    case("tree/real/a.data", PROGRAM, result=1)
    write("outside/b.asm", "mov r0, 2\nexit\n")
    write("outside/b.data", "-- asm @ b.asm\n-- result\n2\n")
    (tmp_path / "tree/twin.data").symlink_to("real/a.data")
    (tmp_path / "tree/link").symlink_to("../outside")
    run = runner(tmp_path / "tree", tmp_path / "tree/link")
    assert run.verdicts == dict.fromkeys(["a.data", "b.data", "twin.data"], "PASS")


def test_nothing_outside_the_tree_is_recorded_or_exported(runner, case, tmp_path):
    outside = case("outside.data", PROGRAM)
    before = outside.read_text()
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/a.data").symlink_to(outside)
    assert runner("record", tmp_path / "tree").status == 1
    assert runner("export", tmp_path / "tree", "--output", tmp_path / "flat").status == 1
    assert (outside.read_text(), list((tmp_path / "flat").iterdir())) == (before, [])


@pytest.mark.parametrize(
    "command", ["run a.data", "record a.data", "reduce a.data --plugin_path ./vm"]
)
def test_a_file_called_model_is_not_the_default_runtime(
    runner, case, fake_plugin, tmp_path, command
):
    case("a.data", PROGRAM, result=1)
    fake_plugin("echo 1", name="vm")
    fake_plugin("touch ran; echo 1", name="model")
    runner(*command.split(), cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_names_and_words_of_a_test_are_no_commands(runner, case, fake_plugin, tmp_path):
    shell = "$(touch ran); `touch ran` | touch ran"
    case(f"tree/{shell}.data", PROGRAM, result=2, cause=shell)
    case("tree/b.data", PROGRAM, error=shell)
    for plugin in ("model", fake_plugin("echo 1")):
        run = runner("tree", "--plugin_path", plugin, "--plugin_launcher", "env", cwd=tmp_path)
        assert set(run.verdicts.values()) == {"FAIL"}
    assert list(tmp_path.rglob("ran")) == []


def test_a_label_names_no_place_outside_the_output(runner, write, tmp_path):
    write("tree/a.evm", "-- case /../../../escaped\n-- code\nSTOP\n")
    assert runner("export", tmp_path / "tree", "--output", tmp_path / "out/flat").status == 0
    assert {path.parent.name for path in tmp_path.rglob("*escaped*")} == {"flat"}


def test_a_cause_names_no_place_outside_the_output(runner, case, tmp_path):
    shard = tmp_path / "shard"
    runner("fuzz", "--plugin_path", "model", "--programs", 1, "--output", shard)
    case("shard/a.data", PROGRAM, result=1, cause="../escaped")
    checkpoint = json.loads((shard / "campaign.json").read_text())
    (shard / "campaign.json").write_text(json.dumps({**checkpoint, "findings": ["a.data"]}))
    assert runner("merge", shard, "--output", tmp_path / "out").status == 1
    assert list(tmp_path.rglob("escaped*")) == [tmp_path / "out/escaped.data"]


def test_a_copy_of_a_bundled_plugins_folder_runs_its_own_executable(
    runner, case, fake_plugin, tmp_path
):
    folder = shutil.copytree(ROOT / "plugins/model", tmp_path / "model")
    words = case("a.data", PROGRAM, result=1), "--plugin_path", folder
    run = runner(*words)
    assert (run.status, 'plugin.json has no "executable"' in run.stderr) == (2, True)
    fake_plugin("echo 'my own' >&2", name="model/model")
    assert "my own" in runner(*words).stderr
