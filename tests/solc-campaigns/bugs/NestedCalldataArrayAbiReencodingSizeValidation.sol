// solc 0.8.13 0.8.16
contract C {
    function f(uint256[][] calldata rows) external pure returns (bytes memory) { return abi.encode(rows); }
}
