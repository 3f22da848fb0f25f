// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Pays ether against vouchers that the issuer signs.
contract Olive {
    address public immutable issuer;
    uint256 public redeemed;
    mapping(address => uint256) public nonces;

    constructor(address issuer_) {
        require(issuer_ != address(0), "no issuer");
        issuer = issuer_;
    }

    receive() external payable {}

    function redeem(uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        uint256 nonce = nonces[msg.sender]++;
        bytes32 digest = keccak256(abi.encode(block.chainid, address(this), msg.sender, amount, nonce));
        require(ecrecover(digest, v, r, s) == issuer, "not signed");
        redeemed += amount;
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent, "not sent");
    }
}
