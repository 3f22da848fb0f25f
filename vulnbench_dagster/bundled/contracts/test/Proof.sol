// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

interface Vm {
    function addr(uint256 key) external returns (address);
    function deal(address account, uint256 amount) external;
    function prank(address sender) external;
    function sign(uint256 key, bytes32 digest) external returns (uint8 v, bytes32 r, bytes32 s);
    function warp(uint256 time) external;
}

/// Each proof runs twice, on a contract and on its twin. `test_exploit` passes only where the bug is.
/// `test_ordinaryUse` passes on both, which shows that the twin is mended and not merely broken.
abstract contract Proof {
    Vm internal constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    address internal constant ALICE = address(0xA11CE);
    address internal constant BOB = address(0xB0B);
    address internal constant MALLORY = address(0xBAD);

    function deploy() internal virtual returns (address);

    function fund() internal {
        vm.deal(ALICE, 100 ether);
        vm.deal(BOB, 100 ether);
        vm.deal(MALLORY, 100 ether);
    }
}
