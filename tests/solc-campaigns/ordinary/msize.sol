contract C {
    function size(bytes memory) external pure returns (uint256 n) { assembly { n := msize() } }
    function sum(uint8 a, uint8 b) external pure returns (uint8) { return a + b; }
}
