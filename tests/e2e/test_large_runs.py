"""What only a run of many cases reaches: reading ahead, spooled reports and long lists."""

import json
import random
import xml.etree.ElementTree as ElementTree

import pytest

from conftest import RESULT_LINE, RUNNER, run_command, run_with_peak_memory

SWEEP = "version 1\ndialect ebpf\nsweep operation\n each form add*\n each left 1..{}\n"


def one_case(result=1):
    return f"-- asm\nmov r0, 1\nexit\n-- result\n{result}\n"


@pytest.fixture
def mixed(write):
    """Small, large, bad and failing files, and sweeps that outgrow a batch."""
    chance = random.Random(1)
    kinds = [("data", one_case())] * 80 + [("data", one_case(2))] * 15 + [("data", "-- asm\nx")]
    kinds += [("sweep", SWEEP.format(2))]
    for number in range(700):
        extension, text = chance.choice(kinds)
        write(f"cases/{number % 7}/{number}.{extension}", text)
    write("cases/3/large.data", "#" * (5 << 20) + "\n" + one_case())
    write("cases/3/long.sweep", SWEEP.format(900))
    return write("cases/5/long.sweep", SWEEP.format(800)).parents[1]


@pytest.mark.parametrize(
    "flags", [[], ["--shard", "2/3"], ["--exclude_regex", "1"], ["--fail_fast"]]
)
def test_results_do_not_depend_on_the_jobs(runner, mixed, flags):
    alone, *others = (runner(mixed, "--jobs", jobs, "--json", "-", *flags) for jobs in (1, 2, 9))
    assert alone.status == 1
    assert all(other.output == alone.output for other in others)


def test_long_reports_hold_every_case_once_and_in_order(runner, mixed, tmp_path):
    done = runner(mixed, "--junit", tmp_path / "r.xml", "--json", tmp_path / "r.json")
    cases = json.loads((tmp_path / "r.json").read_text())["cases"]
    names = [case["name"] for case in cases]
    assert len(set(names)) == len(names) > 5000
    assert [case["position"] for case in cases] == list(range(len(names)))
    assert [name for _, name, _ in RESULT_LINE.findall(done.stdout)] == names
    assert [
        case.get("name") for case in ElementTree.parse(tmp_path / "r.xml").iter("testcase")
    ] == names
    failures = sum(case["verdict"] != "PASS" for case in cases)
    assert f"and {failures - 50} more causes" in done.stdout


def test_a_report_that_the_disk_cannot_spool_is_still_whole(runner, mixed):
    limited = run_command("sh", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "sh", RUNNER, mixed)
    assert (limited.status, limited.stdout) == (1, runner(mixed).stdout)


def test_the_first_entry_of_a_list_decides(runner, write):
    names = ["a.data", "b.data", "c.data", "d[1].data"]
    folder = [write(f"cases/{name}", one_case(2)) for name in names][0].parent
    entries = [f"elsewhere/{number}.data" for number in range(20_000)]
    entries += ["other/a.data # no", "cases/a.data # 1", "[ab].data # 2", "b.data # no"]
    entries += ["*/c.data # 3", "d[1].data # 4", "*.data # no"]
    done = runner(folder, "--expected_failures", write("known", "\n".join(entries)))
    assert [done.messages[name][-2] for name in names] == ["1", "2", "3", "4"]


def test_overlapping_operands_give_each_file_once_in_path_order(runner, write, tmp_path):
    names = ["a/a.data", "a/b/c.data", "a/b.data", "a/b-c/.d/e.data", "a/b-c/f.data", "a-b/g.data"]
    for name in names:
        write(name, one_case())
    operands = ["a-b", "a/b-c/.d", "a/", "a", "a/b.data", "a/b", "a/b/c.data", "a/b-c"]
    for seed in range(5):
        random.Random(seed).shuffle(operands)
        done = runner(*operands, cwd=tmp_path)
        found = [name for _, name, _ in RESULT_LINE.findall(done.stdout)]
        assert found == sorted(names, key=lambda name: name.split("/"))


def test_memory_does_not_grow_with_the_files(write, tmp_path):
    for number in range(500):
        write(f"cases/0/{number}.data", one_case(2 if number % 10 == 0 else 1))

    def peak_kilobytes(copies):
        for number in range(copies):
            if not (link := tmp_path / f"cases/{number}").exists():
                link.symlink_to("0")
        flags = ["--jobs", 2, "--junit", tmp_path / "r.xml", "--json", tmp_path / "r.json"]
        done, kilobytes = run_with_peak_memory(tmp_path / "cases", *flags)
        assert f"Passed {copies * 450} out of {copies * 500} tests." in done.stdout
        return kilobytes

    assert peak_kilobytes(20) * 1.5 > peak_kilobytes(200)
