# Each call matched here is also a keyword of the scalability lens, which must be routed for
# these rules to run.
rules:
  - id: js-query-in-loop
    message: >-
      This runs one query for each item. Fetch them all in one query with IN or a join.
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:findOne|findById|findByPk|findUnique|findFirst)\b|\b(?:db|pool)\s*\.\s*query\b'
        - '\b(?:for|map)\b'
    paths:
      exclude: [test, tests, __tests__, e2e, '*.test.*', '*.spec.*', '*.min.js']
    patterns:
      - pattern-either:
          - pattern-inside: for (const $ITEM of $ITEMS) { ... }
          - pattern-inside: for ($INIT; $TEST; $STEP) { ... }
          - pattern-inside: $ITEMS.map(...)
      - pattern: await $FIND(...)
      - metavariable-regex:
          metavariable: $FIND
          regex: ([\w.]*\.(findOne|findById|findByPk|findUnique|findFirst)|(\w+\.)*(db|pool)\.query)$

  - id: js-blocking-in-handler
    message: >-
      This synchronous call stalls every other request while it runs. Await the asynchronous
      version.
    languages: [javascript, typescript]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:readFileSync|writeFileSync|execSync)\b'
        - '\breq\b'
        - '\bres\b'
    paths:
      exclude: [test, tests, __tests__, e2e, '*.test.*', '*.spec.*', '*.min.js']
    patterns:
      - pattern-inside: function (req, res, ...) { ... }
      - pattern: $CALL(...)
      - metavariable-regex:
          metavariable: $CALL
          regex: (\w+\.)?(readFileSync|writeFileSync|execSync)$
