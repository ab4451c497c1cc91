rules:
  - id: py-sleep-in-test
    message: >-
      A fixed sleep makes the test slow and still flaky. Wait for the condition with a deadline,
      or fake the clock.
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\bsleep\b'
        - '\bdef\s+test'
    paths:
      include: [test, tests, test_*.py, '*_test.py', tests.py]
    patterns:
      - pattern-inside: |
          def $TEST(...):
            ...
      - metavariable-regex:
          metavariable: $TEST
          regex: test
      - pattern-either:
          - pattern: time.sleep(...)
          - pattern: asyncio.sleep(...)
      - pattern-not: asyncio.sleep(0)
      - pattern-not-inside: |
          while $WAITING:
            ...

  - id: py-assert-tuple
    message: >-
      A non-empty tuple is always true, so this assertion cannot fail. Remove the parentheses
      around the condition and message.
    languages: [python]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\bassert\s*\([^\n]*,[^\n]*\)[ \t]*(?:#|\r?\n|$)'
    patterns:
      - pattern: assert ($CONDITION, "...")
      - pattern-regex: \bassert\s*\([^\n]*,[^\n]*\)(?=[ \t]*(?:#|\r?$))

  - id: py-mock-assertion-typo
    message: >-
      This is not a mock assertion, so it checks nothing. Call the method that starts with
      assert_, such as assert_called_once_with.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:called_once|called_once_with|called_with|not_called)\b'
    paths:
      include: [test, tests, test_*.py, '*_test.py', tests.py]
    patterns:
      - pattern: $MOCK.$CHECK(...)
      - metavariable-regex:
          metavariable: $CHECK
          regex: (called_once|called_once_with|called_with|not_called)$

  - id: py-assert-true-two-values
    message: >-
      assertTrue takes its second argument as a message, so these values are never compared. Use
      assertEqual.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bassertTrue\b'
    patterns:
      - pattern: self.assertTrue($ACTUAL, $EXPECTED)
      - metavariable-regex:
          metavariable: $EXPECTED
          regex: (-?\d+|True|False|\[.*\])$

  - id: py-skip-without-reason
    message: >-
      This test is skipped with no reason, so nobody will know when to restore it. Give a reason
      or delete it.
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '@pytest\.mark\.skip(?:\(\))?[ \t]*\r?\n'
    pattern-regex: ^[ \t]*\K@pytest\.mark\.skip(?:\(\))?(?=[ \t]*\r?\n)
