// solc 0.8.13
contract C {
    function f() external pure returns (uint256 x) {
        assembly { mstore(0, 42) }
        assembly { x := mload(0) }
    }
}
