rules:
  - id: js-focused-test
    message: >-
      A focused test silently turns off the others. Remove the focus.
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\.\s*only\b|\b(?:fit|fdescribe)\s*[(.]'
    patterns:
      - pattern-either:
          - pattern: $FOCUS($NAME, $BODY, ...)
          - pattern: $FOCUS.each(...)($NAME, $BODY, ...)
      - metavariable-regex:
          metavariable: $FOCUS
          regex: ((it|test|describe|context|suite|test\.describe)\.only|fit|fdescribe)$
      - pattern-not:
          patterns:
            - pattern: fit($NAME, $BODY, ...)
            - pattern-not: fit("...", function (...) { ... }, ...)

  - id: js-expect-without-matcher
    message: >-
      This expectation never calls a matcher, so it cannot fail. Finish it, as in
      expect(value).toBe(true).
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '(?m)^[ \t]*expect\((?:[^()\n]|\([^()\n]*\))*\)(?:\.to[A-Z]\w*)?;'
    paths:
      include: [test, tests, __tests__, e2e, cypress, '*.test.*', '*.spec.*', '*.cy.*']
    patterns:
      - pattern-inside: $TEST("...", ...)
      - pattern-regex: ^[ \t]*\Kexpect\((?:[^()\n]|\([^()\n]*\))*\)(?:\.to[A-Z]\w*)?;

  - id: js-sleep-in-test
    message: >-
      A fixed wait makes the test slow and still flaky. Wait for the condition, or use fake
      timers.
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\bwaitForTimeout\b|\bcy\s*\.\s*wait\b|\bsetTimeout\b'
        - '\b(?:Promise|waitForTimeout|cy)\b'
    paths:
      include: [test, tests, __tests__, e2e, cypress, '*.test.*', '*.spec.*', '*.cy.*']
    patterns:
      - pattern-either:
          - pattern: $PAGE.waitForTimeout($MS)
          - pattern: cy.wait($MS)
          - pattern: await new Promise(($DONE) => setTimeout($DONE, $MS))
      - metavariable-regex:
          metavariable: $MS
          regex: '[1-9][\d_]+$'

  - id: js-skipped-test
    message: >-
      This test no longer runs. Fix it or delete it.
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\b(?:it|test|describe)\.skip\b|\b(?:xit|xdescribe)\b'
    paths:
      include: [test, tests, __tests__, e2e, cypress, '*.test.*', '*.spec.*', '*.cy.*']
    patterns:
      - pattern: $SKIP("...", $BODY, ...)
      - metavariable-regex:
          metavariable: $SKIP
          regex: ((it|test|describe)\.skip|xit|xdescribe)$
