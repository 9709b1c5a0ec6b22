#include "isa/evm/solidity/fuzz/yul_grammar.h"

#include "isa/evm/solidity/fuzz/syntax.h"

const struct rule yul_expressions[MOST_RULES] = {
    {30, 0, "$2($e, $e)"},
    {8, WHOLE_PROGRAM, "$5($h)"},
    {12, 0, "$2($2($e, $l), $l)"},
    {6, 0, "$3($n, $e)"},
    {4, 0, "$3($n, $3($n, $e))"},
    {3, 0, "and($3($n, $e), $l)"},
    {6, 0, "iszero($e)"},
    {3, 0, "not($e)"},
    {2, 0, "addmod($e, $e, $e)"},
    {2, 0, "mulmod($e, $e, $e)"},
    {1, OSAKA, "clz($e)"},
    {10, 0, "sload($k)"},
    {4, CANCUN, "tload($k)"},
    {14, 0, "$c"},
    {10, WHOLE_PROGRAM, "mload($a)"},
    {8, WHOLE_PROGRAM, "keccak256($a, $s)"},
    {2, WHOLE_PROGRAM, "calldataload($a)"},
    {1, WHOLE_PROGRAM, "returndatasize()"},
    {2, WHOLE_PROGRAM, "staticcall(gas(), 4, $a, $s, $a, $s)"},
    {2, ANSWERS_ITSELF, "call(gas(), address(), 0, $a, 32, $a, $s)"},
    {2, WHOLE_PROGRAM | VERBATIM, "verbatim_1i_1o(hex$x, $e)"},
};

const struct rule yul_statements[MOST_RULES] = {
    {18, 0, "sstore($k, $y)"},
    {14, ROOM, "let $d"},
    {14, VARIABLE, "$v := $e"},
    {6, CANCUN, "tstore($k, $y)"},
    {14, 0, "$f"},
    {2, 0, "pop($e)"},
    {2, 0, "log2(0, 0, $e, $e)"},
    {10, NESTING, "if $t $b"},
    {4, NESTING, "$w"},
    {5, NESTING | ROOM, "$o"},
    {3, 0, "if $t { $q }"},
    {6, LOOP, "if $t { break }"},
    {6, LOOP, "if $t { continue }"},
    {5, FUNCTION, "if $t { leave }"},
    {14, WHOLE_PROGRAM, "mstore($a, $y)"},
    {4, WHOLE_PROGRAM, "mstore8($a, $e)"},
    {3, WHOLE_PROGRAM | CANCUN, "mcopy($a, $a, $s)"},
    {2, WHOLE_PROGRAM, "calldatacopy($a, $a, $s)"},
    {1, WHOLE_PROGRAM, "returndatacopy($a, 0, and(returndatasize(), $s))"},
    {3, WHOLE_PROGRAM, "log1($a, $s, $e)"},
    {3, INLINE, "mstore(0, $p) mstore(32, $p) sstore($k, keccak256(0, $z)) " KEEP_MARK},
    {8, HOST_MEMORY, "mstore($m, $p) " KEEP_MARK},
    {3, HOST_MEMORY, "mstore8($m, $p) " KEEP_MARK},
    {6, HOST_MEMORY | VARIABLE, "$v := mload($m) " KEEP_MARK},
    {3, HOST_MEMORY | CANCUN, "mcopy($m, $m, 32) " KEEP_MARK},
};

const char *const yul_choices[128] = {
    ['2'] = "add|add|sub|sub|mul|div|mod|exp|lt|gt|eq|and|and|or|xor|$3|$3|$3|$4|$4|$4|$4",
    ['4'] = "sdiv|smod|slt|sgt",
    ['5'] = "xor|sub|eq", /* shows whether the operands differ */
    ['3'] = "shl|shl|shr|shr|sar|byte|signextend",
    ['g'] = "calldatasize()|callvalue()|caller()|address()",
    ['n'] = "0|1|7|8|15|30|31|32|96|128|160|248|255|256|$l", /* a count of bits or bytes */
    ['r'] = "$e|$e|$e|$c|$c|sload($k)",                /* an argument: their order should matter */
    ['s'] = "0|1|20|31|32|32|32|33|64|64|and($p, 63)", /* a size */
    ['t'] = "$e|$e|lt($e, $e)|and($e, 1)|iszero($e)|eq($p, $p)", /* a condition */
    ['x'] = "\"600101\"|\"600202\"|\"19\"|\"8001\"",             /* code from one word to one */
    ['y'] = "$e|xor($e, $l)|add($e, 7)|$p", /* worth storing: most operations give 0 */
    ['z'] = "1|20|32|33|64",                /* a size within scratch space */
};
