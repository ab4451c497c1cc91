# Each call matched here is also a keyword of the scalability lens, which must be routed for
# these rules to run.
rules:
  - id: java-query-in-loop
    message: >-
      This runs one query for each item. Fetch them all in one query with IN or a join.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bfor\b'
        - '\b(?:executeQuery|queryForObject|findById)\b'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    patterns:
      - pattern-inside: 'for ($TYPE $ITEM : $ITEMS) { ... }'
      - pattern: $DB.$QUERY(...)
      - metavariable-regex:
          metavariable: $QUERY
          regex: (executeQuery|queryForObject|findById)$

  - id: java-unbounded-thread-pool
    message: >-
      This pool starts a thread for every waiting task, without limit. Use a fixed size and a
      bounded queue.
    languages: [java]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - 'newCachedThreadPool'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    pattern: Executors.newCachedThreadPool(...)
