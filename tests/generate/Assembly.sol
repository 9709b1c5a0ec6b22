// SPDX-License-Identifier: MIT
// A contract of about the largest size that a chain accepts.
pragma solidity ^0.8.24;

import {Governor} from "@openzeppelin/contracts/governance/Governor.sol";
import {GovernorCountingSimple} from "@openzeppelin/contracts/governance/extensions/GovernorCountingSimple.sol";
import {GovernorSettings} from "@openzeppelin/contracts/governance/extensions/GovernorSettings.sol";

contract Assembly is Governor, GovernorCountingSimple, GovernorSettings {
    mapping(address => uint256) public shares;

    constructor() Governor("Assembly") GovernorSettings(1, 10, 0) {}

    function join() external payable {
        shares[msg.sender] += msg.value;
    }

    function clock() public view override returns (uint48) {
        return uint48(block.number);
    }

    function CLOCK_MODE() public pure override returns (string memory) {
        return "mode=blocknumber&from=default";
    }

    function quorum(uint256) public pure override returns (uint256) {
        return 1 ether;
    }

    function proposalThreshold() public view override(Governor, GovernorSettings) returns (uint256) {
        return super.proposalThreshold();
    }

    function _getVotes(address account, uint256, bytes memory) internal view override returns (uint256) {
        return shares[account];
    }
}
