// solc 0.6.9 0.6.12
library Bytes {
    function first(bytes calldata data) internal pure returns (bytes1) { return data[0]; }
}
contract C {
    using Bytes for bytes;
    function f(bytes calldata data) external pure returns (bytes1) { return data.first(); }
}
