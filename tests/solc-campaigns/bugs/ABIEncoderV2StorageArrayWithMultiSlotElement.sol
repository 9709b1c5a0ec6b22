// solc 0.5.5 0.5.17
pragma experimental ABIEncoderV2;
contract C {
    uint256[2][] rows;
    function add(uint256 a, uint256 b) external { rows.push([a, b]); }
    function dump() external view returns (bytes memory) { return abi.encode(rows); }
}
