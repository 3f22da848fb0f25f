// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Holds ether for a fee, and rewards those who bring in depositors.
contract Willow {
    address public immutable operator = msg.sender;
    uint256 public treasury;
    mapping(address => uint256) public balanceOf;

    function topUp() external payable {
        treasury += msg.value;
    }

    function deposit(address referrer) external payable {
        require(referrer != msg.sender, "own referral");
        uint256 fee = msg.value * 30 / 10_000;
        uint256 reward = msg.value * 50 / 10_000;
        treasury = treasury + fee - reward;
        balanceOf[referrer] += reward;
        balanceOf[msg.sender] += msg.value - fee;
    }

    function allot(address to, uint256 amount) external {
        require(msg.sender == operator, "not the operator");
        treasury -= amount;
        balanceOf[to] += amount;
    }

    function withdraw() external {
        uint256 amount = balanceOf[msg.sender];
        balanceOf[msg.sender] = 0;
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent, "not sent");
    }
}
