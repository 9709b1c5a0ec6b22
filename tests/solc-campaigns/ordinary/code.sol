contract Child {
    address public immutable parent = msg.sender;
    uint256 public n;
    constructor(uint256 start) payable { n = start; }
    function bump() external returns (uint256) { return ++n; }
    function self() external view returns (address) { return address(this); }
    function close() external { selfdestruct(payable(parent)); }
}
contract C {
    mapping(bytes32 => Child) public children;
    Child plain = new Child(1);
    event Made(address indexed child);
    function make(bytes32 salt) external payable { emit Made(address(children[salt] = new Child{salt: salt, value: msg.value}(2))); }
    function bump(bytes32 salt) external returns (uint256) { return children[salt].bump(); }
    function predict(bytes32 salt) public view returns (address) {
        bytes32 code = keccak256(abi.encodePacked(type(Child).creationCode, uint256(2)));
        return address(uint160(uint256(keccak256(abi.encodePacked(hex"ff", address(this), salt, code)))));
    }
    function byHand(bytes32 salt) external returns (address made) {
        bytes memory code = abi.encodePacked(type(Child).creationCode, uint256(2));
        assembly { made := create2(0, add(code, 32), mload(code), salt) }
    }
    function clone() external returns (uint256) {
        bytes memory code = abi.encodePacked(hex"3d602d80600a3d3981f3363d3d373d3d3d363d73", plain, hex"5af43d82803e903d91602b57fd5bf3");
        address made;
        assembly { made := create(0, add(code, 32), mload(code)) }
        return Child(made).bump();
    }
    function order(bytes32 salt) external returns (bool) { return address(new Child{salt: salt}(3)) < address(this); }
    function closing() external { plain.close(); }
    function isContract(address who) external view returns (bool) { return who.code.length > 0; }
    function codeOf(address who) external view returns (bytes memory) { return who.code; }
    function hashOf(address who) external view returns (bytes32) { return who.codehash; }
    function size() external pure returns (uint256 n) { assembly { n := codesize() } }
    function tail() external pure returns (bytes32 word) { assembly { codecopy(0, sub(codesize(), 32), 32) word := mload(0) } }
    function head(uint8 n) external pure returns (bytes memory out) { out = new bytes(n); assembly { codecopy(add(out, 32), 0, n) } }
    function creation() external pure returns (bytes memory) { return type(Child).creationCode; }
}
