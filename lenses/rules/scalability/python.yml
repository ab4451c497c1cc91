# Each call matched here is also a keyword of the scalability lens, which must be routed for
# these rules to run.
rules:
  - id: py-query-in-loop
    message: >-
      This runs one query for each item. Fetch them all in one query with IN or a join.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bfor\b'
        - '\b(?:objects\s*\.\s*(?:get|filter)|(?:cursor|cur|conn|connection|db|session)\s*\.\s*(?:execute|query))\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-either:
          - pattern-inside: |
              for $ITEM in $ITEMS:
                ...
          - pattern-inside: '[$VALUE for $ITEM in $ITEMS]'
      - pattern-either:
          - pattern: $MODEL.objects.get(..., $FIELD=<... $ITEM ...>, ...)
          - pattern: $MODEL.objects.filter(..., $FIELD=<... $ITEM ...>, ...)
          - patterns:
              - pattern-either:
                  - pattern: $DB.query(...).$FILTER(<... $ITEM ...>)
                  - pattern: $DB.query(...).filter_by($FIELD=<... $ITEM ...>)
                  - patterns:
                      - pattern-either:
                          - pattern: $DB.execute($SQL, <... $ITEM ...>)
                          - patterns:
                              - pattern: $DB.execute($SQL)
                              - pattern: $DB.execute(<... $ITEM ...>)
                      - metavariable-regex:
                          metavariable: $SQL
                          regex: (?i)\W*f?\W*select\b
              - metavariable-regex:
                  metavariable: $DB
                  regex: (.*\.)?(cursor|cur|conn|connection|db|session)$

  - id: py-count-by-loading
    message: >-
      This loads every row only to count them. Use count().
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\blen\b'
        - '\bobjects\s*\.\s*(?:all|filter)\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    pattern-either:
      - pattern: len($MODEL.objects.all())
      - pattern: len($MODEL.objects.filter(...))

  - id: py-blocking-in-async
    message: >-
      This call blocks the event loop and every other task on it. Await an async version, or use
      asyncio.to_thread.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\basync\s+def\b'
        - '\btime(?:\s*\.\s*sleep\b|\s+as\b)|from\s+time\s+import|\brequests(?:\s*\.\s*(?:get|post|put|patch|delete)\b|\s+as\b)|from\s+requests\s+import'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-inside: |
          async def $F(...):
            ...
      - pattern-not-inside: |
          async def $F(...):
            ...
            def $INNER(...):
              ...
            ...
      - pattern-not-inside: 'lambda: ...'
      - pattern-either:
          - pattern: time.sleep(...)
          - patterns:
              - pattern: requests.$VERB(...)
              - metavariable-regex:
                  metavariable: $VERB
                  regex: (get|post|put|patch|delete)$

  - id: py-request-no-timeout
    message: >-
      With no timeout, a stalled server holds this worker for ever. Pass timeout.
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\brequests(?:\s*\.\s*(?:get|post|put|patch|delete)\b|\s+as\b)|from\s+requests\s+import'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - patterns:
          - pattern: requests.$VERB(...)
          - metavariable-regex:
              metavariable: $VERB
              regex: (get|post|put|patch|delete)$
      - pattern-not: $CALL(..., timeout=$SECONDS, ...)
      - pattern-not: $CALL(..., **$OPTIONS)

  - id: py-concat-in-loop
    message: >-
      Each pass copies the whole frame, so the loop is quadratic. Collect the parts in a list and
      concatenate once.
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\bpandas\b'
        - '\bconcat\b'
    patterns:
      - pattern-inside: |
          for $ITEM in $ITEMS:
            ...
      - pattern: $FRAME = pandas.concat([$FRAME, ...], ...)
