contract C {
    function f(uint a, uint b, uint c, uint d, uint e, uint f_, uint g, uint h, uint i, uint j, uint k, uint l, uint m, uint n)
        external pure returns (uint x, uint y, uint z)
    {
        x = a ^ b ^ c ^ d ^ e;
        y = f_ ^ g ^ h ^ i ^ j ^ a;
        z = k ^ l ^ m ^ n ^ b;
    }
}
