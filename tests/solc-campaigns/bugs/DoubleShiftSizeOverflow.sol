// solc 0.5.5
contract C {
    function f(uint256 x) external pure returns (uint256 r) {
        assembly { r := shl(not(0), shl(2, x)) }
    }
}
