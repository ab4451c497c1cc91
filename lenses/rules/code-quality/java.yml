# Where `requires` is tighter than the names in a pattern, the rule holds the same regular
# expression, so the two cannot disagree.
rules:
  - id: java-swallowed-exception
    message: >-
      The exception is discarded here. Handle it, log it, or say in a comment why it is safe.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bcatch\s*\([^()]*\)\s*\{\s*\}'
    patterns:
      - pattern-inside: try { ... } catch ($TYPE $ERROR) { ... }
      - pattern-regex: \bcatch\s*\([^()]*\)\s*\{\s*\}
      - pattern-not-regex: \b(ignored?|expected|_)\s*\)

  - id: java-string-identity
    message: >-
      This compares references, so equal strings can differ. Use equals.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '[=!]=\s*"'
    patterns:
      - pattern-either:
          - pattern: $TEXT == "..."
          - pattern: $TEXT != "..."
      - pattern-regex: '[=!]=\s*"'

  - id: java-decimal-from-double
    message: >-
      A double literal is already rounded, so this decimal is not the number written. Pass it as a
      string.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'BigDecimal\s*\(\s*\d+\.\d'
    patterns:
      - pattern-inside: new BigDecimal($VALUE)
      - pattern-regex: BigDecimal\s*\(\s*\d+\.(?!0+\b|5\b)\d

  - id: java-shared-date-format
    message: >-
      SimpleDateFormat is not thread-safe, and a static one is shared by all threads. Use
      DateTimeFormatter.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'SimpleDateFormat'
        - '\bstatic\b'
    pattern: static $TYPE $NAME = new SimpleDateFormat(...);
