// solc 0.8.16
// Far from the entry: after two particular calls, and with particular arguments.
contract C {
    uint256 stage;
    uint256 x;
    function advance(uint256 key) external { if (key * 3 == 1e9 + 2) stage++; }
    function quit(uint256 depth) internal {
        if (depth > 5) quit(depth % 5);
        if (depth == 0) return;
        assembly { stop() }
    }
    function f(uint256 a, uint256 b, uint256 depth) external {
        require(stage == 2);
        require(a > 1 ether);
        require(b == a + 17);
        x = 11;
        quit(depth);
        x = 22;
    }
    function g(uint256 depth) external { quit(depth); }
}
