// solc 0.8.31 0.8.39
contract A { uint256 public x; constructor() { x = 1; } }
contract B is A { constructor() { x = 2; } }
contract C is B layout at 2**256 - 100 {}
