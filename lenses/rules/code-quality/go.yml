# Where `requires` is tighter than the names in a pattern, the rule holds the same regular
# expression, so the two cannot disagree.
rules:
  - id: go-swallowed-error
    message: >-
      The error is tested and then ignored. Return it, log it, or say in a comment why it is safe.
    languages: [go]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\berr != nil \{\s*\}'
    patterns:
      - pattern-regex: \berr != nil \{\s*\}
      - pattern-not-regex: //.*
      - pattern-not-inside: '"..."'

  - id: go-defer-before-error-check
    message: >-
      The response is nil when the request fails, so this panics. Check the error before deferring
      Close.
    languages: [go]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bdefer\b'
        - '\bBody\s*\.\s*Close\b'
        - 'net/http'
    patterns:
      - pattern-regex: (?s)\A.*net/http.*
      - pattern: |
          $RESPONSE, $ERR := $SEND(...)
          defer $RESPONSE.Body.Close()
          if $ERR != nil { ... }

  - id: go-cancel-discarded
    message: >-
      Without its cancel function this context's resources stay held until it ends. Keep the
      function and defer it.
    languages: [go]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - ',\s*_\s*:?=\s*context\.With(?:Cancel|Timeout|Deadline)\('
    patterns:
      - pattern-regex: ',\s*_\s*:?=\s*context\.With(?:Cancel|Timeout|Deadline)\('
      - pattern-not-regex: //.*

  - id: go-deferred-lock
    message: >-
      This defers Lock where Unlock was meant, so the function deadlocks on return. Defer Unlock.
    languages: [go]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\bdefer\s[^\n]*\.Lock\('
    patterns:
      - pattern: |
          $MUTEX.Lock()
          defer $MUTEX.Lock()
      - pattern-regex: \bdefer\s[^\n]*\.Lock\(
