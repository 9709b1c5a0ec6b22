"""bpf_conformance's files, side by side with its runner."""

from timing import Bench, Command, medians

TALLY = r"^Passed (\d+) out of (\d+) tests\.$"
SELECTION = ["--cpu_version", "v4", "--include_groups", "callx"]


def compare(bench: Bench, title: str, ours: Command, theirs: Command, goal: int) -> None:
    files = ["--test_file_directory", bench.peers["PEER_TESTS"], *SELECTION, "--plugin_path"]
    commands = [[bench.runner, *files, *ours], [bench.peers["PEER_RUNNER"], *files, *theirs]]
    mine, peer = medians(commands, rounds=21, statuses=(0, 1), is_brief=True)
    ratio = peer.seconds / mine.seconds
    if mine.find(TALLY)[1] == peer.find(TALLY)[1]:
        bench.report(title, f"{ratio:.1f}x", f"{goal}x", ratio >= goal)
    else:
        bench.report(title, "the two did different work", "the same runtime", False)
    bench.note("    Lockstep", f"{mine}; {mine.find(TALLY)[0]}")
    bench.note("    bpf_conformance", f"{peer}; {peer.find(TALLY)[0]}")


def measure(bench: Bench) -> None:
    ubpf, kernel = bench.peers.get("PEER_UBPF_PLUGIN"), bench.peers.get("PEER_KERNEL_PLUGIN")
    if "PEER_RUNNER" not in bench.peers or not (ubpf or kernel):
        bench.note("Against bpf_conformance", "not measured; see docs/performance.md")
        return
    if ubpf and bench.can_run(title := "uBPF's interpreter by stream", "ubpf"):
        compare(bench, title, ["ubpf"], [ubpf], goal=100)
    if kernel and bench.can_run(title := "Linux by stream", "kernel"):
        compare(bench, title, ["kernel"], [kernel, "--xdp_prolog", "true"], goal=30)
    if ubpf:
        compare(bench, "The same classic plugin", [ubpf], [ubpf], goal=2)
