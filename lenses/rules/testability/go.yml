rules:
  - id: go-sleep-in-test
    message: >-
      A fixed sleep makes the test slow and still flaky. Wait on a channel or poll with a
      deadline.
    languages: [go]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\bSleep\b'
    paths:
      include: ['*_test.go']
    patterns:
      - pattern: time.Sleep(...)
      - pattern-not-inside: for ... { ... }
      - pattern-not-inside: func(...) { ... }

  - id: go-fatal-in-goroutine
    message: >-
      Fatal stops only this goroutine, not the test. Call Error and return, or send the error
      back.
    languages: [go]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bgo\s+func\b'
        - '\b(?:Fatalf?|FailNow)\b'
    paths:
      include: ['*_test.go']
    patterns:
      - pattern-inside: go func(...) { ... }(...)
      - pattern: t.$STOP(...)
      - metavariable-regex:
          metavariable: $STOP
          regex: (Fatalf?|FailNow)$
