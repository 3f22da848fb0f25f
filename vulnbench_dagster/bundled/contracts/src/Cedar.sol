// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Holds ether for its users.
contract Cedar {
    mapping(address => uint256) public balanceOf;

    function deposit() external payable {
        balanceOf[msg.sender] += msg.value;
    }

    function withdraw() external {
        uint256 amount = balanceOf[msg.sender];
        require(amount > 0, "empty");
        balanceOf[msg.sender] = 0;
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent, "not sent");
    }
}
