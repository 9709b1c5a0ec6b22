// solc 0.6.0 0.6.12
contract C {
    function f(uint256 size) external pure returns (uint256) {
        uint256[] memory a = new uint256[](size);
        uint256[] memory b = new uint256[](1);
        b[0] = 5;
        return a.length > 1 ? a[1] : 0;
    }
}
