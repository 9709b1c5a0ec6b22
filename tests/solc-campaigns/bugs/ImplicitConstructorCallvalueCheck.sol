// solc 0.6.0 0.6.12
contract Base { constructor() public {} }
contract C is Base {
    function f() external pure returns (uint256) { return 1; }
}
