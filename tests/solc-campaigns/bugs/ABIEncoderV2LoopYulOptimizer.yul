// solc 0.5.14
{
    function fill(n) {
        for { let i := 0 } lt(i, and(n, 3)) { i := add(i, 1) } { store(i) }
    }
    function store(i) { sstore(0, i) if gt(i, 99) { store(0) } }
    function twice(n) { for {} n { n := 0 } { fill(n) fill(n) } }
    sstore(0, 7)
    twice(calldataload(0))
    sstore(1, sload(0))
    twice(calldataload(32))
}
