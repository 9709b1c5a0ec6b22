// solc 0.5.5 0.5.17
pragma experimental ABIEncoderV2;
contract C {
    struct Setup { uint256 a; uint256[] list; }
    uint256 public total;
    constructor(Setup memory setup) public { total = setup.a + setup.list.length; }
}
