// solc 0.8.2 0.8.13
contract C {
    int8 immutable small;
    constructor(int8 value) { small = value; }
    function f() external view returns (uint256 bits) {
        int8 copy = small;
        assembly { bits := copy }
    }
}
