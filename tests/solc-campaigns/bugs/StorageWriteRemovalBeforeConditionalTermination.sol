// solc 0.8.16
// Far from the entry: after three particular calls, and with particular arguments.
contract C {
    uint256 stage;
    uint256 x;
    function advance(uint256 key) external { if (key * 3 == 1e9 + 2) stage++; }
    function quit(uint256 depth) internal pure {
        if (depth > 5) quit(depth % 5);
        if (depth % 2 == 0) return;
        assembly { return(0, 0) }
    }
    function f(uint256 a, uint256 b) external {
        require(stage == 3 && a > 1 ether && b == a + 17);
        x = 1;
        quit(a);
        x = 2;
    }
}
