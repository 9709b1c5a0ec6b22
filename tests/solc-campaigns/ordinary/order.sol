// The language leaves open which of the checks in an expression comes first.
contract C {
    function positive(uint256 a) internal pure returns (uint256) { require(a > 0, "zero"); return a; }
    function small(uint256 a) internal pure returns (uint256) { require(a < 9, "large"); return a; }
    function reasons(uint256 a, uint256 b) external pure returns (uint256) { return positive(a) + small(b); }
    function mixed(uint256 a, uint256 b) external pure returns (uint256) { return positive(a) + 1 / b; }
}
