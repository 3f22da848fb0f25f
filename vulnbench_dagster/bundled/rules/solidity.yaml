# The `builtin` pack for Solidity: general-purpose rules for offline use.
# Never tune a rule to a benchmark's answers: its score would stop meaning anything.
rules:
  - id: solidity-write-after-call
    languages: [solidity]
    severity: ERROR
    message: A record is updated after ether is sent, so the receiver can call back first. Update it before.
    metadata:
      cwe: ["CWE-841: Improper Enforcement of Behavioral Workflow"]
      vuln_class: reentrancy
    patterns:
      - pattern-either:
          - pattern-inside: |
              $CALL;
              ...
              $RECORD[$KEY] = $NEW;
          - pattern-inside: |
              $CALL;
              ...
              $RECORD[$KEY] -= $NEW;
      - pattern-either:
          - pattern: "$TO.call{value: $AMOUNT}(...)"
          - pattern: $TO.call.value($AMOUNT)(...)
      - pattern-not-inside: function $NAME(...) nonReentrant { ... }

  - id: solidity-divide-before-multiply
    languages: [solidity]
    severity: WARNING
    message: A quotient is rounded down and then multiplied, which multiplies the loss. Multiply first.
    metadata:
      cwe: ["CWE-1339: Insufficient Precision or Accuracy of a Real Number"]
      vuln_class: rounding-precision
    pattern: ($A / $B) * $C

  - id: solidity-origin-as-caller
    languages: [solidity]
    severity: ERROR
    message: Any contract that the owner calls passes a check on tx.origin. Check msg.sender.
    metadata:
      cwe: ["CWE-863: Incorrect Authorization"]
      vuln_class: access-control
    patterns:
      - pattern-either:
          - pattern: tx.origin == $WHO
          - pattern: $WHO == tx.origin
          - pattern: tx.origin != $WHO
      - metavariable-regex:
          metavariable: $WHO
          regex: ^(?!msg\.sender$)

  - id: solidity-unchecked-call
    languages: [solidity]
    severity: WARNING
    message: A low-level call reports failure only by its result, which is dropped. Check the result.
    metadata:
      cwe: ["CWE-252: Unchecked Return Value"]
      vuln_class: unchecked-low-level-calls
    options:
      implicit_deep_exprstmt: false
    patterns:
      - pattern-either:
          - pattern: $TO.send($AMOUNT);
          - pattern: $TO.call(...);
          - pattern: "$TO.call{value: $AMOUNT}(...);"
          - pattern: $TO.call.value($AMOUNT)(...);
      - pattern-not-inside: $RESULT = $CALL
      - pattern-not-inside: bool $RESULT = $CALL;
      - pattern-not-inside: return ...;

  - id: solidity-payment-in-loop
    languages: [solidity]
    severity: WARNING
    message: One receiver that refuses ether stops the whole loop. Let each receiver withdraw.
    metadata:
      cwe: ["CWE-703: Improper Check or Handling of Exceptional Conditions"]
      vuln_class: liveness-dos
    patterns:
      - pattern-either:
          - pattern-inside: for (...) { ... }
          - pattern-inside: while (...) { ... }
      - pattern: $TO.transfer($AMOUNT)

  - id: solidity-weak-random
    languages: [solidity]
    severity: WARNING
    message: Block data is known in advance, so a draw from it can be predicted. Use a verifiable source.
    metadata:
      cwe: ["CWE-330: Use of Insufficiently Random Values"]
      vuln_class: bad-randomness
    pattern-either:
      - pattern: <... block.timestamp ...> % $RANGE
      - pattern: <... block.prevrandao ...> % $RANGE
      - pattern: <... blockhash(...) ...> % $RANGE

  - id: solidity-spot-price
    languages: [solidity]
    severity: WARNING
    message: A pool's present state can be moved within one transaction. Price by a time-weighted average.
    metadata:
      cwe: ["CWE-807: Reliance on Untrusted Inputs in a Security Decision"]
      vuln_class: oracle
    pattern-either:
      - pattern: $POOL.getReserves()
      - pattern: $POOL.slot0()
