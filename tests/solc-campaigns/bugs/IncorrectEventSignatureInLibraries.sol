// solc 0.5.5 0.5.17
contract Peer {}
library Events {
    event Met(Peer peer);
    function meet(Peer peer) internal { emit Met(peer); }
}
contract C {
    function f(Peer peer) external { Events.meet(peer); }
}
