"""--shard, and `runner merge` for runs and for campaigns."""

import json
import shutil

import pytest

from conftest import BUILD, ROOT

FORMATS = ("json", "junit", "markdown", "html")


@pytest.fixture
def faulty(plugin_folder):
    folder = plugin_folder(BUILD / "tests/faulty_model")
    return ["--plugin_path", folder, "--plugin_options", "--in mul32,be16"]


@pytest.fixture
def cases(tmp_path, write):
    shutil.copytree(ROOT / "tests/ebpf/alu32", tmp_path / "cases/alu32")
    shutil.copytree(ROOT / "tests/ebpf/conversion", tmp_path / "cases/conversion")
    write("cases/bad.data", "-- asm\nbad\n")
    write("cases/bad.sweep", "nonsense\n")
    sweep = "version 1\ndialect ebpf\nsweep operation\n each form add*\n each left 1..4\n"
    write("cases/c.sweep", sweep)
    return tmp_path / "cases"


@pytest.fixture
def shard(runner, cases, faulty, tmp_path):
    def run(part, *flags, tests=cases, name=None):
        path = tmp_path / (name or f"{part.replace('/', 'of')}.json")
        runner(tests, *faulty, "--plugin_path", "model", "--shard", part, "--json", path, *flags)
        return path

    return run


def names_in(path):
    return [case["name"].split("/cases/")[-1] for case in json.loads(path.read_text())["cases"]]


def report_flags(stem):
    return [word for kind in FORMATS for word in (f"--{kind}", f"{stem}.{kind}")]


@pytest.mark.parametrize("count", [1, 3, 7])
def test_merged_shards_give_the_reports_of_one_run(runner, cases, faulty, shard, tmp_path, count):
    whole = runner(cases, *faulty, "--plugin_path", "model", *report_flags(tmp_path / "whole"))
    parts = [shard(f"{number}/{count}") for number in range(count, 0, -1)]
    merged = runner("merge", *parts, *report_flags(tmp_path / "merged"))
    assert all(names_in(part) for part in parts)
    assert (merged.status, merged.stdout) == (1, whole.stdout)
    for kind in FORMATS:
        assert (tmp_path / f"merged.{kind}").read_text() == (tmp_path / f"whole.{kind}").read_text()


def test_a_case_keeps_its_shard_wherever_it_is(cases, shard, case, tmp_path):
    before = names_in(shard("2/3"))
    moved = shutil.copytree(cases, tmp_path / "elsewhere/cases")
    case("elsewhere/cases/a-new-one.data", "mov r0, 1; exit", result=1)
    after = names_in(shard("2/3", tests=f"{moved}/"))
    assert [name for name in after if name != "a-new-one.data"] == before


def test_merge_notices_shards_that_do_not_belong(runner, cases, shard, tmp_path):
    first, second, third = (shard(f"{number}/3") for number in (1, 2, 3))
    cut = tmp_path / "cut.json"
    cut.write_text(third.read_text()[:-40])
    thinned = json.loads(third.read_text())
    thinned["cases"].pop()
    (tmp_path / "thinned.json").write_text(json.dumps(thinned))
    faults = {
        "2 of 3 shards are missing: 1/3 3/3": [second],
        "shard 1/3 is repeated": [first, second, third, first],
        "is one of 2": [first, second, shard("2/2")],
        "flags that choose": [first, second, shard("3/3", "--cpu_version", "v1", name="v1")],
        "their test files": [first, second, shard("3/3", tests=cases / "alu32", name="few")],
        "not JSON": [first, second, cut],
        "results, but lists": [first, second, tmp_path / "thinned.json"],
    }
    for complaint, parts in faults.items():
        done = runner("merge", *parts, "--junit", tmp_path / "r.xml")
        assert (done.status, done.stdout) == (2, "")
        assert complaint in done.stderr
        assert not list(tmp_path.glob("r.xml*"))


def test_a_shard_that_stopped_early_passes_nothing(runner, case, tmp_path):
    path = tmp_path / "1.json"
    runner(case("a.data", "mov r0, 1; exit", result=1), "--shard", "1/1", "--json", path)
    assert runner("merge", path).status == 0
    path.write_text(path.read_text().replace('"complete":true', '"complete":false'))
    done = runner("merge", path)
    assert (done.status, "1.json is incomplete" in done.stdout) == (2, True)


@pytest.mark.parametrize("part", ["0/2", "3/2", "1", "a/b", "-1/2", "1/2/3"])
def test_a_bad_shard_is_explained(runner, cases, part):
    done = runner(cases, "--shard", part)
    assert (done.status, "with I from 1 to N" in done.stderr) == (2, True)


@pytest.fixture
def campaign(runner, faulty, tmp_path):
    def run(name, *flags, seed=5, programs=601):
        folder = tmp_path / name
        runner("fuzz", *faulty, "--seed", seed, "--programs", programs, "--output", folder, *flags)
        return folder

    return run


def test_merged_campaigns_cover_the_programs_and_causes_of_one(runner, campaign, tmp_path):
    whole = campaign("whole")
    figures = json.loads((whole / "campaign.json").read_text())
    campaign("1", "--shard", "1/3", programs=100)
    parts = [campaign(str(number), "--shard", f"{number}/3") for number in (1, 2, 3)]
    for _ in range(2):
        done = runner("merge", *parts, "--output", tmp_path / "merged")
        assert done.status == 1
        assert (
            f"601 programs in 3 shards, 601 compared; {figures['divergences']} div" in done.stdout
        )
        names = {path.name for path in (tmp_path / "merged").iterdir()}
        assert names == set(figures["findings"]) == {"mul32.data", "be16.data"}


def test_merge_notices_campaigns_that_do_not_belong(runner, campaign, tmp_path):
    first = campaign("1", "--shard", "1/2", programs=10)
    faults = {
        "1 of 2 shards is missing: 2/2": [first],
        "is repeated": [first, first],
        "not of one campaign": [first, campaign("2", "--shard", "2/2", seed=6, programs=10)],
        "has run no program": [first, campaign("none", "--shard", "2/2", programs=1)],
        "holds no campaign": [first, tmp_path],
    }
    for complaint, parts in faults.items():
        done = runner("merge", *parts, "--output", tmp_path / "merged")
        assert (done.status, complaint in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "merged").exists()


def test_shards_of_a_campaign_need_its_seed(runner, faulty, tmp_path):
    done = runner("fuzz", *faulty, "--shard", "1/2", "--output", tmp_path)
    assert (done.status, "--shard needs --seed" in done.stderr) == (2, True)


def test_reports_among_the_tests_are_no_tests(runner, cases):
    for number in (1, 2):
        runner(".", "--shard", f"{number}/2", "--json", f"{number}.json", cwd=cases)
    assert runner("merge", "1.json", "2.json", cwd=cases).stdout == runner(".", cwd=cases).stdout


def test_a_merge_names_the_operands_that_fail(runner, write, faulty, tmp_path):
    sweep = "version 1\ndialect ebpf\nsweep operation\n each form mul*\n with left 1..4\n"
    words = [write("a.sweep", sweep), *faulty]
    whole = runner(*words)
    parts = [tmp_path / f"{number}.json" for number in (1, 2)]
    for part in parts:
        runner(*words, "--shard", f"{part.stem}/2", "--json", part)
    assert "/with/" in whole.stdout
    assert runner("merge", *parts).stdout == whole.stdout


def test_shards_that_judge_differently_do_not_merge(runner, shard, write):
    for flags in (["--consensus-mode"], ["--expected_failures", write("known", "*.data\n")]):
        done = runner("merge", shard("1/2"), shard("2/2", *flags))
        assert (done.status, "not of one run" in done.stderr) == (2, True)


def test_campaigns_of_different_programs_do_not_merge(runner, campaign, tmp_path):
    first = campaign("1", "--shard", "1/2", programs=10)
    second = campaign("2", "--shard", "2/2", "--cpu_version", "v1", programs=10)
    done = runner("merge", first, second, "--output", tmp_path / "merged")
    assert (done.status, "not of one campaign" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "save",
    [
        lambda report: json.dumps(report, indent=2, sort_keys=True).replace("\n", "\r\n"),
        lambda report: "\ufeff" + json.dumps(dict(reversed(report.items()))),
    ],
)
def test_a_report_merges_however_it_is_laid_out(runner, case, shard, save):
    case('cases/a "],\\{é.data', "mov r0, 1; exit", result=2)
    path = shard("1/1")
    clean = runner("merge", path)
    path.write_bytes(save(json.loads(path.read_text())).encode())
    assert (runner("merge", path).stdout, clean.status) == (clean.stdout, 1)


def test_shards_of_different_sweeps_do_not_merge(runner, cases, shard, tmp_path):
    first = shard("1/2")
    sweep = cases / "c.sweep"
    sweep.write_text(sweep.read_text().replace("1..4", "1..9"))
    done = runner("merge", first, shard("2/2"), "--junit", tmp_path / "r.xml")
    assert (done.status, "test files must be the same" in done.stderr) == (2, True)
    assert not (tmp_path / "r.xml").exists()


def test_a_report_in_a_pipe_is_explained(runner, shard):
    done = runner("merge", "/dev/stdin", stdin=shard("1/1").read_bytes())
    assert (done.status, "cannot be a pipe" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["y.sweep", "z.sweep", "zz.sweep", "zzz.sweep"])
def test_a_file_that_one_shard_cannot_read_is_not_lost(runner, write, tmp_path, name):
    text = "version 1\ndialect ebpf\nsweep operation\n each form add*\n each left 1..9\n"
    for number, content in ((1, text), (2, "nonsense")):
        folder = write(f"alone/{name}", content).parent
        runner(folder, "--shard", f"{number}/2", "--json", tmp_path / f"{number}.json")
    done = runner("merge", "1.json", "2.json", cwd=tmp_path)
    assert (done.status, "test files must be the same" in done.stderr) == (2, True)


def test_shards_keep_every_dialect_of_a_file(runner, case, tmp_path):
    for number in range(12):
        case(f"sbpf/{number}.data", "mov64 r0, 1; exit", isa="sbpf-v0 sbpf-v1 sbpf-v2", result=1)
    words = [tmp_path / "sbpf", "--plugin_path", "model", "--plugin_path", "model"]
    parts = [tmp_path / f"{number}.json" for number in (1, 2, 3)]
    for part in parts:
        runner(*words, "--shard", f"{part.stem}/3", "--json", part)
    whole = runner(*words)
    assert "Passed 72 out of 72 tests." in whole.stdout
    assert runner("merge", *parts).stdout == whole.stdout
