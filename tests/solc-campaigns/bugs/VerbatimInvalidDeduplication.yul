// solc 0.8.16
{
    let special := 0xffffffffffffffffffffffffffffffff
    let input := calldataload(0)
    let output
    switch input
    case 0 { output := verbatim_1i_1o(hex"506001", special) }
    case 1 { output := 1 }
    case 2 { output := verbatim_1i_1o(hex"506002", special) }
    case 3 { output := 3 }
    sstore(0, output)
    stop()
}
