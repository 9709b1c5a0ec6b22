// solc 0.6.12 0.7.6
contract C {
    uint128[] list;
    uint128[] other;
    function grow(uint128 item) external { list.push(item); }
    function growOther(uint128 item) external { other.push(item); }
    function replace() external { list = other; }
}
