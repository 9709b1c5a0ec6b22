// solc 0.6.0 0.6.12
contract C {
    function f(uint256[] calldata list) external pure returns (uint256 a, uint256 b) {
        (a, , b) = (1, list, 2);
    }
}
