// solc 0.5.10 0.5.17
pragma experimental ABIEncoderV2;
contract C {
    struct S { uint256[][2] lists; uint256 last; }
    function f(S calldata s) external pure returns (uint256) { return s.last; }
}
