contract Greedy {
    uint256 public count;
    receive() external payable { count++; }
    function burn() external { while (gasleft() > 50000) count++; }
}
contract C {
    Greedy greedy = new Greedy();
    uint256 spent;
    event Used(uint256 gas);
    modifier metered() { uint256 before = gasleft(); _; spent += before - gasleft(); }
    function work(uint8 n) external metered { for (uint256 i; i < n; i++) emit Used(i); }
    function enough() external view returns (bool) { return gasleft() > 2978500; }
    function send() external payable returns (bool) { return payable(address(greedy)).send(msg.value); }
    function limited(uint16 gas) external returns (bool ok) { (ok, ) = address(greedy).call{gas: gas}(""); }
    function attempt() external returns (bool) { try greedy.burn{gas: 90000}() { return true; } catch { return false; } }
    function loop(uint256 n) external pure returns (uint256 sum) { for (uint256 i; i < n; i++) sum ^= i; }
    function idle(uint256 n) external pure { for (uint256 i; i < n; i++) {} }
    function allocate(uint256 n) external pure returns (uint256) { return new uint256[](n).length; }
    function recurse(uint256 n) public pure returns (uint256) { return n == 0 ? 0 : 1 + recurse(n - 1); }
    function nest(uint256 n) external returns (uint256) { try this.nest(n + 1) returns (uint256 deep) { return deep; } catch { return n; } }
}
