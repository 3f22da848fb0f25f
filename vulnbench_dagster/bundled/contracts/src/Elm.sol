// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IPair, IToken} from "./Interfaces.sol";

/// Lends ether against a token, at half of the token's value.
contract Elm {
    IToken public immutable token;
    IPair public immutable pair;
    mapping(address => uint256) public pledged;
    mapping(address => uint256) public debt;

    constructor(IToken token_, IPair pair_) {
        token = token_;
        pair = pair_;
    }

    function borrow(uint256 collateral) external {
        (uint256 tokens, uint256 coins) = pair.reserves();
        uint256 loan = collateral * coins / (2 * tokens);
        pledged[msg.sender] += collateral;
        debt[msg.sender] += loan;
        require(token.transferFrom(msg.sender, address(this), collateral), "not received");
        (bool sent,) = msg.sender.call{value: loan}("");
        require(sent, "not sent");
    }

    function repay() external payable {
        require(msg.value == debt[msg.sender], "wrong payment");
        uint256 collateral = pledged[msg.sender];
        debt[msg.sender] = 0;
        pledged[msg.sender] = 0;
        require(token.transfer(msg.sender, collateral), "not sent");
    }
}
