library Math {
    function mulDiv(uint256 a, uint256 b, uint256 c) public pure returns (uint256) { return a * b / c; }
}
abstract contract Owned {
    address public owner = msg.sender;
    modifier onlyOwner() { require(msg.sender == owner, "not the owner"); _; }
}
contract Token is Owned {
    enum Phase { Closed, Open }
    struct Order { address who; Phase phase; uint64[] amounts; string note; }
    string public name;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    Order[] public orders;
    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Placed(Order order, string indexed note);
    constructor(string memory name_, uint96 supply) { name = name_; balanceOf[msg.sender] = totalSupply = supply; }
    function transfer(address to, uint256 amount) public returns (bool) {
        require(balanceOf[msg.sender] >= amount, "Token: the transfer exceeds the sender's balance");
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        emit Transfer(msg.sender, to, amount);
        return true;
    }
    function mint(uint256 amount) external onlyOwner { totalSupply += amount; balanceOf[owner] += amount; }
    function share(address who) external view returns (uint256) { return Math.mulDiv(balanceOf[who], 1e18, totalSupply); }
    function place(Order calldata order) external { orders.push(order); emit Placed(order, order.note); }
    function cancel(uint256 index) external { orders[index] = orders[orders.length - 1]; orders.pop(); }
    function decode(bytes calldata data) external pure returns (Order memory) { return abi.decode(data, (Order)); }
    function signer(bytes32 hash, uint8 v, bytes32 r, bytes32 s) external pure returns (address) { return ecrecover(sha256(abi.encode(hash)), v, r, s); }
    function many(bytes[] calldata calls) external returns (bytes[] memory results) {
        results = new bytes[](calls.length);
        for (uint256 i; i < calls.length; i++) (, results[i]) = address(this).delegatecall(calls[i]);
    }
    receive() external payable { payable(owner).transfer(msg.value / 2); }
}
