// solc 0.8.13
// The contract that matters is not the last.
contract C {
    bytes kept;
    function keep(bytes calldata data) external { kept = data[:35]; }
}
contract Unrelated {
    function g() external {}
}
