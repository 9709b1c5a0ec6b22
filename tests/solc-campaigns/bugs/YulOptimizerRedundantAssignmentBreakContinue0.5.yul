// solc 0.5.14
{
    for { let i := 0 } lt(i, 3) { i := add(i, 1) } {
        let x := 1
        if and(calldataload(0), 1) { x := 2 }
        if and(calldataload(0), 2) { break }
        if and(calldataload(0), 4) { x := 3 }
        sstore(i, x)
    }
}
