// solc 0.5.5 0.5.17
pragma experimental ABIEncoderV2;
contract C {
    struct Pair { int8 low; bytes2 tag; uint16 high; }
    event Changed(Pair pair);
    Pair pair;
    function set(int8 low, bytes2 tag, uint16 high) external { pair = Pair(low, tag, high); }
    function announce() external { emit Changed(pair); }
}
