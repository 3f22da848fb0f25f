// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IPair {
    function reserves() external view returns (uint256 tokens, uint256 coins);
    function meanReserves(uint256 period) external view returns (uint256 tokens, uint256 coins);
}
