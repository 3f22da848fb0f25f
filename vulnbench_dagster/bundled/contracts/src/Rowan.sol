// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IToken} from "./Interfaces.sol";

/// Sells a token for ether at a fixed price.
contract Rowan {
    uint256 private constant ONE = 1e18;

    IToken public immutable token;
    uint256 public immutable price;
    address public immutable seller = msg.sender;

    constructor(IToken token_, uint256 price_) {
        token = token_;
        price = price_;
    }

    function buy(uint256 amount) external payable {
        uint256 cost = (amount * price + ONE - 1) / ONE;
        require(msg.value == cost, "wrong payment");
        require(token.transfer(msg.sender, amount), "not sent");
    }

    function collect() external {
        require(msg.sender == seller, "not the seller");
        (bool sent,) = msg.sender.call{value: address(this).balance}("");
        require(sent, "not sent");
    }
}
