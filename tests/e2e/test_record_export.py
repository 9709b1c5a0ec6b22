"""`runner record` and `runner export`, which write test files."""

import os

import pytest


def test_record_fills_in_a_result_and_keeps_the_rest(runner, write):
    text = "# why\n-- asm\nmov r0, 42  # the answer\nexit"
    path = write("a.data", text)
    assert runner("record", path).status == 0
    assert path.read_text() == text + "\n-- result\n0x2a\n"


def test_record_refreshes_in_place_with_the_files_line_ends(runner, write):
    def saved(result):
        return b"\xef\xbb\xbf-- result\r\n%b-- asm\r\nmov r0, 42\r\nexit\r\n" % result

    path = write("a.data", saved(b"7 # checked\r\n"))
    path.chmod(0o640)
    runner("record", path)
    assert path.read_bytes() == saved(b"0x2a\r\n# checked\r\n")
    assert path.stat().st_mode & 0o777 == 0o640


def test_record_leaves_a_right_file_untouched(runner, case):
    path = case("a.data", "mov r0, 42; exit", result="42")
    before = path.read_text(), path.stat().st_ino
    assert "1 were already right" in runner("record", path).stdout
    assert (path.read_text(), path.stat().st_ino) == before


def test_record_takes_the_named_reference(runner, case, fake_plugin):
    path = case("a.data", "mov r0, 42; exit")
    runner("record", path, "--reference", fake_plugin("echo 7"))
    assert path.read_text().endswith("-- result\n0x7\n")


def test_record_adds_memory_when_asked_and_then_keeps_it_fresh(runner, case, fake_plugin):
    path = case("a.data", "mov r0, 1; stb [r1], 9; exit", mem="00 02", result="1")
    runner("record", path, "--memory")
    assert path.read_text().endswith("-- result\n0x1\n-- contents after\n09 02\n")
    path.write_text(path.read_text().replace("], 9", "], 8"))
    stale = path.read_text()
    classic = runner("record", path, "--reference", fake_plugin("echo 2"))
    assert (classic.status, path.read_text()) == (1, stale)
    runner("record", path)
    assert path.read_text().endswith("-- contents after\n08 02\n")


def test_record_fills_in_a_rejection(runner, case):
    path = case("a.data", "mov r10, 1; exit")
    runner("record", path)
    assert path.read_text().endswith("exit\n-- error\n")


@pytest.mark.parametrize(
    ("program", "sections", "forced_ending"),
    [
        ("mov r10, 1; exit", {"result": "5"}, "-- error\n"),
        ("mov r0, 5; exit", {"error": ""}, "-- result\n0x5\n"),
        ("mov r0, r7; exit", {}, "-- result\n0x0\n"),
    ],
)
def test_record_needs_force_for_a_doubtful_change(runner, case, program, sections, forced_ending):
    path = case("a.data", program, **sections)
    before = path.read_text()
    done = runner("record", path)
    assert (done.status, "--force" in done.stdout, path.read_text()) == (1, True, before)
    assert runner("record", path, "--force").status == 0
    assert path.read_text().rstrip().endswith(forced_ending.rstrip())


@pytest.mark.parametrize("behaviour", ["exit 1", "kill -SEGV $$", "echo nonsense"])
def test_record_writes_nothing_from_a_broken_reference(runner, case, fake_plugin, behaviour):
    path = case("a.data", "mov r0, 42; exit")
    before = path.read_text()
    done = runner("record", path, "--force", "--reference", fake_plugin(behaviour))
    assert (done.status, path.read_text()) == (1, before)


def test_exported_cases_give_the_same_verdicts(runner, case, tmp_path):
    case(
        "in/plain.data", "ldxb r0, [r1]; stb [r1], 1; exit", mem="07", result=7, contents_after="01"
    )
    case("in/deep/plain.data", "mov r0, 1; exit", result=2)
    case("in/deep-plain.data", "mov r0, 1; may_goto +0; exit", result=1)
    case("in/refused.data", "mov r11, 1; exit", error="")
    assert runner("export", tmp_path / "in", "--output", tmp_path / "new/out").status == 0
    assert runner(tmp_path / "new/out").verdicts == {
        "plain.data": "PASS",
        "deep-plain.data": "FAIL",
        "deep-plain.2.data": "PASS",
        "refused.data": "PASS",
    }
    assert "-- contents after\n01\n" in (tmp_path / "new/out/plain.data").read_text()


def test_export_follows_the_selection(runner, case, tmp_path):
    case("in/old.data", "mov r0, 1; exit", result=1)
    case("in/new.data", "mov r0, 1; sdiv r0, 1; exit", result=1)
    case("in/other.data", "mov r0, 1; exit", result=1)
    selection = ["--cpu_version", "v3", "--exclude_regex", "other"]
    runner("export", tmp_path / "in", *selection, "--output", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["old.data"]


def test_export_replaces_only_its_own_files(runner, case, write, tmp_path):
    source = case("in/a.data", "mov r0, 1; exit", result=1)
    mine = write("out/a.data", "my own notes")
    for _ in range(2):
        runner("export", source, "--output", mine.parent)
    assert mine.read_text() == "my own notes"
    assert sorted(path.name for path in mine.parent.iterdir()) == ["a.2.data", "a.data"]


def test_export_writes_through_no_link_and_waits_on_no_pipe(runner, case, write, tmp_path):
    source = case("in/a.data", "mov r0, 1; exit", result=1)
    elsewhere = write("elsewhere", "# Exported from somewhere\n")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.data").symlink_to(elsewhere)
    os.mkfifo(tmp_path / "out/a.2.data")
    assert runner("export", source, "--output", tmp_path / "out").status == 0
    assert elsewhere.read_text() == "# Exported from somewhere\n"
    assert runner(tmp_path / "out/a.3.data").status == 0


def test_export_keeps_names_apart_in_any_script(runner, case, tmp_path):
    for name in ("加法 1", "сумма", "Add", "add", "ж" * 120):
        case(f"мои тесты/{name}.data", "mov r0, 1; exit", result=1)
    runner("export", tmp_path / "мои тесты", "--output", tmp_path / "出 力")
    names = {path.stem for path in (tmp_path / "出 力").iterdir()}
    assert names == {"加法-1", "сумма", "Add", "add.2", "ж" * 90}


def test_record_rewrites_more_files_than_a_batch_holds(runner, case, tmp_path):
    paths = [case(f"{number:03}.data", f"mov r0, {number}; exit") for number in range(300)]
    paths.append(case("n" * 250 + ".data", "mov r0, 300; exit"))
    (tmp_path / "000-again.data").symlink_to("000.data")
    done = runner("record", tmp_path)
    assert (done.status, done.stdout.count("RECORDED: ")) == (0, 302)
    assert [int(path.read_text().split()[-1], 16) for path in paths] == list(range(301))
    assert (tmp_path / "000-again.data").is_symlink()


def test_record_does_not_rewrite_a_pipe(runner):
    done = runner("record", "/dev/stdin", stdin="-- asm\nmov r0, 1\nexit\n")
    assert (done.status, "Only a regular file" in done.stdout) == (1, True)


def test_export_reports_a_bad_file_and_goes_on(runner, case, tmp_path):
    case("in/bad.data", "frob r0", result=1)
    case("in/good.data", "mov r0, 1; exit", result=1)
    done = runner("export", tmp_path / "in", "--output", tmp_path / "out")
    assert (done.status, "bad.data:2" in done.stderr) == (1, True)
    assert (tmp_path / "out/good.data").exists()


def test_memory_is_not_recorded_from_a_classic_reference(runner, case, require_plugin):
    path = case("a.data", "mov r0, 1; exit", mem="00", result=1)
    done = runner("record", "--memory", "--reference", require_plugin("model"), path)
    assert (done.status, "--memory needs a stream plugin" in done.stderr) == (2, True)


def test_a_second_export_replaces_files_with_any_kind_of_comment(runner, write, tmp_path):
    source = write("a.yul", "{ sstore(0, 1) }\n")
    for _ in range(2):
        assert runner("export", source, "--output", tmp_path / "flat").status == 0
    assert [path.name for path in (tmp_path / "flat").iterdir()] == ["a.yul"]
