contract C {
    struct Pair { uint256 a; bytes b; }
    uint256 kept;
    event At(uint256 indexed place);
    function free(bytes memory data) external pure returns (uint256 place) { data = abi.encodePacked(data); assembly { place := mload(0x40) } }
    function address_(uint256 n) external { Pair memory pair = Pair(n, "x"); bytes memory b = abi.encode(abi.encodePacked(pair.b)); uint256 place; assembly { place := b } emit At(kept = place); }
    function used(uint256[] memory list) external pure returns (uint256 n) {
        assembly { n := mload(0x40) }
        Pair memory pair;
        pair.b = abi.encode(list);
        assembly { n := sub(mload(0x40), n) }
    }
    function efficientHash(bytes32 a, bytes32 b) external pure returns (bytes32 hash) { assembly { mstore(0, a) mstore(32, b) hash := keccak256(0, 64) } }
}
