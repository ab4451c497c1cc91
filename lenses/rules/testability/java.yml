rules:
  - id: java-sleep-in-test
    message: >-
      A fixed sleep makes the test slow and still flaky. Wait on a latch or poll with a deadline.
    languages: [java]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\bsleep\b'
        - '\bTest\b'
    patterns:
      - pattern-inside: '@Test void $TEST(...) { ... }'
      - pattern: Thread.sleep(...)
      - pattern-not-inside: while ($WAITING) { ... }

  - id: java-assertion-unfinished
    message: >-
      assertThat alone checks nothing. Finish it, as in assertThat(value).isTrue().
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '(?m)^[ \t]*assertThat\((?:[^(),\n]|\([^()\n]*\))*\);'
    patterns:
      - pattern-inside: '@Test void $TEST(...) { ... }'
      - pattern-regex: ^[ \t]*\KassertThat\((?:[^(),\n]|\([^()\n]*\))*\);
