// solc 0.6.12 0.7.6
contract C {
    bytes kept;
    function keep(bytes memory data, uint256[2] memory) public { kept = data; }
}
