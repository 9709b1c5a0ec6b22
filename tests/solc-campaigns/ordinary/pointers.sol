library Steps {
    struct Step { function(uint256) internal pure returns (uint256) run; uint8 uses; }
    function take(Step storage step, uint256 x) internal returns (uint256) { step.uses++; return step.run(x); }
}
contract C {
    using Steps for Steps.Step;
    function(uint256) internal pure returns (uint256) immutable first = twice;
    function(uint256) internal pure returns (uint256) current;
    function(uint256) internal pure returns (uint256)[3] three;
    function(uint256) external returns (uint256) public outer;
    Steps.Step[] steps;
    mapping(uint256 => Steps.Step) named;
    function twice(uint256 x) internal pure returns (uint256) { return 2 * x; }
    function alike(uint256 x) internal pure returns (uint256) { return 2 * x; }
    function half(uint256 x) public pure returns (uint256) { return x / 2; }
    function choose(bool which) external { three[1] = current = which ? twice : half; outer = this.half; }
    function add(uint256 key) external { steps.push(named[key] = Steps.Step(current, 0)); }
    function run(uint256 x) external returns (uint256) { return first(current(x)); }
    function runAll(uint256 x) external returns (uint256) { for (uint256 i; i < steps.length; i++) x = steps[i].take(x); return x; }
    function runOuter(uint256 x) external returns (uint256) { return outer(x); }
}
