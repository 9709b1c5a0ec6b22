// solc 0.5.5
contract C {
    function f(uint256 index) external pure returns (uint256 r) {
        assembly { r := byte(index, 31) }
    }
}
