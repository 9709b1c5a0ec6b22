// solc 0.6.0 0.6.12
pragma experimental ABIEncoderV2;
contract C {
    function f() external pure returns (bytes memory) { return abi.encode("\\\\"); }
}
