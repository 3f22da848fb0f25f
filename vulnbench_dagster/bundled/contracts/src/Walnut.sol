// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// An open auction that runs for one week.
contract Walnut {
    address public immutable seller = msg.sender;
    uint256 public immutable closesAt = block.timestamp + 7 days;
    address public leader;
    uint256 public highest;
    bool public closed;
    mapping(address => uint256) public credit;

    function bid() external payable {
        require(block.timestamp < closesAt && msg.value > highest, "not accepted");
        (address previous, uint256 refund) = (leader, highest);
        (leader, highest) = (msg.sender, msg.value);
        if (refund > 0) {
            payable(previous).transfer(refund);
        }
    }

    function close() external {
        require(block.timestamp >= closesAt && !closed, "not due");
        closed = true;
        credit[seller] += highest;
    }

    function collect() external {
        uint256 amount = credit[msg.sender];
        credit[msg.sender] = 0;
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent, "not sent");
    }
}
