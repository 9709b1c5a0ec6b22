"""`runner generate` on strangers' artifacts, on very large ones, and when it cannot finish."""

import json
import os
import random
import signal
import subprocess
import time

import pytest

from conftest import RUNNER, limit_resources, run_command

# It logs its calldata, and reverts unless the first argument is above 5.
RUNTIME = "365f5f375f35365fa1600435600510601557365ffd5b365ff3"
SOURCE = "contract A { SECRET }"
# Of SOURCE.
KECCAK = "0x4337b3a96b9d5f57cf5f4cb99d2e40df1078bb6008f0492aeb6ae5ebef91ba0c"
MAP = "0:21:0"


def function(name="f", *types):
    return {"name": name, "inputs": [{"type": kind} for kind in types or ["uint256"]]}


def artifact(runtime=RUNTIME, **members):
    creation = f"62{len(runtime) // 2:06x}80600b5f395ff3{runtime}"
    usual = {"contractName": "A", "abi": [function()]}
    return usual | {"bytecode": creation, "deployedBytecode": runtime} | members


@pytest.fixture
def save(write):
    return lambda name, content: write(name, json.dumps(content).encode())


@pytest.fixture
def generate(runner, tmp_path):
    def run(path, *flags, calls=300):
        flags = [*flags, "--output", tmp_path / "generated", "--calls", calls]
        return runner("generate", path, *flags, preexec_fn=limit_resources)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shows_source(tmp_path):
    return "SECRET" in (tmp_path / "generated/A.html").read_text()


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("way", ["inside", "path", "link"])
def test_hardhats_build_is_read_only_within_the_project(generate, save, tmp_path, version, way):
    output = {
        "sources": {"A.sol": {"id": 0}},
        "contracts": {"A.sol": {"A": {"evm": {"deployedBytecode": {"sourceMap": MAP}}}}},
    }
    build = {"input": {"sources": {"A.sol": {"content": SOURCE}}}, "output": output}
    builds = tmp_path / "project/artifacts/build-info"
    builds.mkdir(parents=True)
    for name in ("1.json", "1.output.json"):
        real = save(builds / name if way == "inside" else name, build)
        if way == "link":
            (builds / name).symlink_to(real)
    name = "../../../1" if way == "path" else "1"
    members = {"buildInfoId": name} if version == 3 else {}
    save("project/artifacts/A.sol/A.dbg.json", {"buildInfo": f"../build-info/{name}.json"})
    path = save("project/artifacts/A.sol/A.json", artifact(sourceName="A.sol", **members))
    assert generate(path).status == 0
    assert shows_source(tmp_path) == (way == "inside")


@pytest.mark.parametrize("path", ["A.sol", "../A.sol", "{}/A.sol", "link.sol", "pipe.sol"])
def test_foundrys_sources_are_read_only_within_the_project(generate, save, write, tmp_path, path):
    write("project/foundry.toml", "")
    write("project/A.sol", SOURCE)
    (tmp_path / "project/link.sol").symlink_to(write("A.sol", SOURCE))
    os.mkfifo(tmp_path / "project/pipe.sol")
    path = path.format(tmp_path)
    code = artifact()
    members = {
        "id": 0,
        "bytecode": {"object": code["bytecode"]},
        "deployedBytecode": {"object": RUNTIME, "sourceMap": MAP},
        "metadata": {
            "settings": {"compilationTarget": {path: "A"}},
            "sources": {path: {"keccak256": KECCAK}},
        },
    }
    assert generate(save("project/build/forge/A.sol/A.json", code | members)).status == 0
    assert shows_source(tmp_path) == (path == "A.sol")


def test_a_folder_is_not_left_by_its_links(generate, save, tmp_path):
    folder = save("project/contracts/файл 1.JSON", artifact()).parent
    outside = save("outside/B.json", artifact(contractName="B"))
    (folder / "B.json").symlink_to(outside)
    (folder / "more").symlink_to(outside.parent)
    (folder / "loop").symlink_to(folder)
    (folder / "loop.json").symlink_to(folder / "loop.json")
    (folder / "folder.json").mkdir()
    done = generate(folder.parent)
    assert done.status == 0 and "Wrote 1 suite" in done.stdout
    assert (tmp_path / "generated/A.t.sol").exists()


def test_a_library_is_not_sought_beyond_the_project(generate, save, tmp_path):
    save("other/L.json", artifact(contractName="L"))
    code = artifact(f"73{'__L':_<40}50{RUNTIME}", sourceName="project/A.sol")
    assert "needs the library L, but" in generate(save("project/A.sol/A.json", code)).stderr


def test_an_artifacts_text_stays_text(generate, save, tmp_path):
    hostile = '"); evil(); /*\n</title><script>evil()</script>\n-- call\n../x.json'
    members = {"contractName": hostile, "sourcePath": hostile, "source": f'"{hostile}" {hostile}'}
    abi = [function("f" * 300, "string", "uint8") | {"outputs": [{"type": "string"}]}]
    path = save("a.json", artifact(abi=abi, ast={"src": "0:9:0"}, deployedSourceMap=MAP, **members))
    assert generate(path).status == 0
    files = {path.suffix: text.decode() for path, text in contents(tmp_path / "generated").items()}
    assert "<script" not in files[".html"] and "&#60;script" in files[".html"]
    assert "\n-- call" not in files[".lcov"]
    assert r'getCode("x.json:\"); evil(); ")' in files[".sol"]
    assert run_command(RUNNER, tmp_path / "generated").status == 0


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"abi": [function('f"); evil("')]}, "is not an identifier"),
        ({"abi": [function("f", "bool" + "[]" * 33)]}, "32 levels"),
        ({"abi": [function("f", "(" * 20 + "bool" + ")[]" * 20)]}, "32 levels"),
        ({"abi": [function("f", "bool[30000][][16000]")]}, "at most 1 MiB"),
        ({"abi": [function("f", *["bool[30000]"] * 2)]}, "parameters take more than 1 MiB"),
        ({"abi": [function("f", "bool[3000]") | {"type": "constructor"}]}, "more than 64 KiB"),
        ({"abi": [function(f"f{n}") for n in range(5001)]}, "more than 5000 functions"),
        ({"deployedBytecode": "00" * (2**18 + 1)}, "larger than 256 KiB"),
        ({"abi": [0] * 3_000_001}, "more values than the limit of 3000000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_artifact_past_a_limit_is_refused(generate, save, members, message):
    done = generate(save("a.json", artifact(**members)))
    assert done.status == 2 and message in done.stderr


def test_large_arguments_are_drawn_within_bounds_or_left_out(generate, save):
    abi = [
        function("nested", "uint8[100]" + "[]" * 20),
        function("deep", *["bool" + "[1]" * 32] * 2),
        function("huge", "bool[3000]"),
    ]
    done = generate(save("a.json", artifact(abi=abi)))
    assert done.status == 0 and "of arguments, such as huge, were left out" in done.stdout


def test_what_an_artifact_holds_besides_is_not_parsed(generate, write):
    text = json.dumps(artifact())[:-1] + ', "legacyAST": [' + "{}," * 10_000_000 + "0]}"
    assert generate(write("a.json", text.encode())).status == 0


@pytest.mark.parametrize(
    "runtime",
    [
        "34600457" + "".join(f"5b61{9 + 5 * n:04x}34" for n in range(500)) + "57",
        "".join(f"5b3461{12 + 13 * n:04x}575861{13 * n:04x}5050005b"[:26] for n in range(1800)),
        "".join(f"5b61{7 + 7 * n:04x}5f5456" for n in range(9000)) + "5b3434",
    ],
    ids=["a deep stack", "many stacks", "many unknown jumps"],
)
def test_the_flow_of_odd_code_is_found_in_time(generate, save, runtime):
    done = generate(save("a.json", artifact(runtime)), calls=30)
    assert "Wrote 1 suite" in done.stdout or "it has no branch" in done.stderr


@pytest.mark.parametrize(
    ("code", "memory"),
    [("mov r0, 0; " * 250_000, ""), ("", "00 " * (2**17 + 1))],
    ids=["code", "memory"],
)
def test_a_program_past_a_limit_is_refused(generate, case, code, memory):
    done = generate(case("a.data", code + "exit", mem=memory))
    assert done.status == 2 and "at most 250000 slots, and 128 KiB" in done.stderr


def test_a_program_of_many_exits_and_checks_takes_linear_time(generate, write):
    def slot(opcode, registers=0, offset=0, number=0):
        return (
            bytes([opcode, registers]) + offset.to_bytes(2, "little") + number.to_bytes(4, "little")
        )

    exits = (slot(0x55, 3, 1, 1) + slot(0x95)) * 40_000
    checks = b"".join(slot(0x15, 3, left, 1) for left in reversed(range(30_000)))
    code = slot(0xB7) + slot(0x71, 0x13) + exits + checks + slot(0x07) * 1000 + slot(0x95)
    assert generate(write("a.bin", code), calls=3).status == 0


def test_a_config_past_its_limit_is_refused(generate, save, write):
    config = write("Config.ini", "; note\n" * 10_000)
    assert "limit of 64 KiB" in generate(save("a.json", artifact()), "--config", config).stderr


@pytest.fixture
def project(save, case, tmp_path):
    """The words of a run, after an earlier one whose tests had other names."""
    flags = ["--output", tmp_path / "generated", "--calls", "200"]
    words = [RUNNER, "generate", tmp_path / "project", tmp_path / "p.data", *flags]
    for name, result in (("old", 1), ("new", 2)):
        for number in range(6):
            abi = [function(f"{name}{n}") for n in range(3)]
            save(f"project/A{number}.json", artifact(contractName=f"A{number}", abi=abi))
        case("p.data", f"mov r0, {result}; jlt r2, 4, +1; add r0, 4; exit")
        assert name == "new" or run_command(*words).status == 0
    return words


def assert_whole_and_none_lost(before, now, after):
    """Reports hold times, so only their ends are compared."""
    for path, text in now.items():
        if path.suffix in (".json", ".html"):
            assert text.endswith((b"]\n}\n", b"</section>\n")), path
        else:
            assert text in (before.get(path), after.get(path)), path
    for gone in before.keys() - now.keys():
        assert {path for path in after if path.parent == gone.parent} <= now.keys()


def restore(folder, files):
    for path in contents(folder):
        path.unlink()
    for path, text in files.items():
        path.write_bytes(text)


@pytest.mark.parametrize("rounds", [8, pytest.param(300, marks=pytest.mark.slow)])
def test_a_killed_run_leaves_whole_files_and_loses_none(project, tmp_path, rounds):
    folder = tmp_path / "generated"
    before = contents(folder)
    started = time.monotonic()
    assert run_command(*project).status == 0
    seconds, after = time.monotonic() - started, contents(folder)
    chance = random.Random(1)
    for number in [signal.SIGKILL, signal.SIGINT] * (rounds // 2):
        restore(folder, before)
        with subprocess.Popen(project, stdout=subprocess.DEVNULL) as run:
            time.sleep(chance.uniform(0, seconds))
            run.send_signal(number)
        now = contents(folder)
        assert run.returncode == -number or (run.returncode, now.keys()) == (0, after.keys())
        # An interrupted search writes the best suite so far, which may be another.
        if number == signal.SIGKILL:
            assert_whole_and_none_lost(before, now, after)
        assert run_command(RUNNER, folder).status == 0
        assert run_command(*project).status == 0 and contents(folder).keys() == after.keys()


@pytest.mark.parametrize("free_pages", [0, 3, 8])
def test_a_full_disk_is_told_and_loses_no_test(project, own_mounts, tmp_path, free_pages):
    script = f"""
        mv generated old && mkdir generated && mount -t tmpfs -o size=4m none generated || exit 99
        cp -r old/. generated && cat /dev/zero >generated/filler 2>&-
        truncate -s -{free_pages * os.sysconf("SC_PAGE_SIZE")} generated/filler
        "$@"; status=$?
        rm generated/filler && cp -r generated left && exit $status
    """
    folder = tmp_path / "generated"
    before = contents(folder)
    done = run_command(*own_mounts, "sh", "-c", script, "sh", *project, cwd=tmp_path)
    if done.status != 0 or free_pages == 0:
        assert done.status == 2 and "No space left on device" in done.stderr
    (tmp_path / "left").replace(folder)
    now = contents(folder)
    assert run_command(*project).status == 0
    assert_whole_and_none_lost(before, now, contents(folder))


def test_a_full_standard_output_is_told(project):
    done = run_command("sh", "-c", 'exec "$@" >/dev/full', "sh", *project)
    assert done.status == 2 and "standard output: No space left on device" in done.stderr
