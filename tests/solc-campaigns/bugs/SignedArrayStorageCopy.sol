// solc 0.5.5 0.5.17
contract C {
    int16[] wide;
    function set(int8[] calldata narrow) external { wide = narrow; }
}
