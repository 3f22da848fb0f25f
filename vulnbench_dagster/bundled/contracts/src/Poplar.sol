// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Shares income among stakers in proportion to their stakes.
contract Poplar {
    uint256 private constant SCALE = 1e27;

    uint256 public totalStaked;
    uint256 public incomePerStake;
    mapping(address => uint256) public staked;
    mapping(address => uint256) private entry;

    function join() external payable {
        require(staked[msg.sender] == 0, "already joined");
        staked[msg.sender] = msg.value;
        entry[msg.sender] = incomePerStake;
        totalStaked += msg.value;
    }

    function share() external payable {
        incomePerStake += msg.value * SCALE / totalStaked;
    }

    function leave() external {
        uint256 stake = staked[msg.sender];
        uint256 income = stake * (incomePerStake - entry[msg.sender]) / SCALE;
        staked[msg.sender] = 0;
        entry[msg.sender] = 0;
        (bool sent,) = msg.sender.call{value: stake + income}("");
        require(sent, "not sent");
    }
}
