// solc 0.8.31 0.8.39
contract C {
    function list() internal pure returns (uint256[10] storage array) {
        assembly { array.slot := sub(0, 5) }
    }
    function set(uint256 index, uint256 value) external { list()[index] = value; }
    function reset() external { uint256[10][1] storage all; assembly { all.slot := sub(0, 5) } delete all[0]; }
}
