// solc 0.8.2 0.8.13
contract C {
    function f(bytes memory data) external pure returns (uint256) {
        return abi.decode(data, (uint256[][])).length;
    }
}
