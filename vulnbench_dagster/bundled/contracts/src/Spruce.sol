// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// A wallet with one owner. A factory may clone it, and then sets the clone up in the same transaction.
contract Spruce {
    uint256 private constant VERSION = 1;

    uint256 public version;
    address public owner;

    constructor(address owner_) {
        initialize(owner_);
    }

    receive() external payable {}

    function initialize(address owner_) public {
        require(version < VERSION, "already set up");
        require(owner_ != address(0), "no owner");
        version = VERSION;
        owner = owner_;
    }

    function withdraw(uint256 amount) external {
        require(msg.sender == owner, "not the owner");
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent, "not sent");
    }
}
