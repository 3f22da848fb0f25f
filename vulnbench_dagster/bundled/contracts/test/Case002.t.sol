// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Aspen} from "../src/Aspen.sol";
import {Rowan} from "../src/Rowan.sol";
import {IToken} from "../src/Interfaces.sol";
import {Proof} from "./Proof.sol";
import {Token} from "./Token.sol";

abstract contract Case002Proof is Proof {
    Token internal token = new Token();
    Aspen private sale;

    function setUp() public {
        fund();
        sale = Aspen(deploy());
        token.mint(address(sale), 100e18);
    }

    function test_ordinaryUse() public {
        vm.prank(ALICE);
        sale.buy{value: 6 ether}(3e18);
        require(token.balanceOf(ALICE) == 3e18, "the tokens did not arrive");
    }

    function test_exploit() public {
        for (uint256 round = 0; round < 50; round++) {
            vm.prank(MALLORY);
            sale.buy(0.9e18);
        }
        require(token.balanceOf(MALLORY) == 45e18 && MALLORY.balance == 100 ether, "the tokens were not free");
    }
}

contract Case002 is Case002Proof {
    function deploy() internal override returns (address) {
        return address(new Aspen(IToken(address(token)), 2 ether));
    }
}

contract Case002Twin is Case002Proof {
    function deploy() internal override returns (address) {
        return address(new Rowan(IToken(address(token)), 2 ether));
    }
}
