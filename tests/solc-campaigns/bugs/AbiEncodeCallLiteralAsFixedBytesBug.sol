// solc 0.8.12 0.8.13
contract C {
    function take(bytes2) external {}
    function f() external view returns (bytes memory) { return abi.encodeCall(this.take, (0x1234)); }
}
