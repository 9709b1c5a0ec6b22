// solc 0.5.5 0.5.17
contract C {
    uint256 x;
    constructor(bool calls) public {
        function() internal never;
        if (calls) never();
    }
    function f() external { x = 1; }
}
