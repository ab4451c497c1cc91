# Where `requires` is tighter than the names in a pattern, the rule holds the same regular
# expression, so the two cannot disagree.
rules:
  - id: py-debugger-left
    message: >-
      This stops the program in a debugger. Remove it.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bbreakpoint\s*\(|\bset_trace\b'
    pattern-either:
      - pattern: breakpoint()
      - pattern: pdb.set_trace()
      - pattern: ipdb.set_trace()

  - id: py-swallowed-exception
    message: >-
      Every error is discarded here, bugs included. Catch the one you expect, log it, or say in a
      comment why it is safe.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'except(?: +(?:Base)?Exception(?: +as +\w+)?)? *:\s*pass[ \t]*(?:\r?\n|$)'
    patterns:
      - pattern-regex: 'except(?: +(?:Base)?Exception(?: +as +\w+)?)? *:\s*pass(?=[ \t]*\r?$)'
      - pattern-not-inside: '"..."'
      - pattern-not-regex: '#.*'

  - id: py-mutable-default
    message: >-
      This default is created once and changed here, so calls share its contents. Default to None
      and create it inside.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bdef \w+\([^()]*?\b\w+(?::[^=\n]+)? ?= ?(?:\[\]|\{\})\s*[,)]'
    patterns:
      - pattern-either:
          - pattern: |
              def $F(..., $P=[], ...):
                ...
                $P.append(...)
          - pattern: |
              def $F(..., $P={}, ...):
                ...
                $P[$K] = $V
      - pattern-regex: (?s)\A.*?\bdef \w+\([^()]*?\b\w+(?::[^=\n]+)? ?= ?(?:\[\]|\{\})\s*[,)].*
      - focus-metavariable: $P

  - id: py-raise-not-implemented
    message: >-
      NotImplemented is not an exception, so this raises TypeError. Raise NotImplementedError.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'raise[\s\\(]+NotImplemented\b'
    options:
      constant_propagation: false
    pattern-either:
      - pattern: raise NotImplemented
      - pattern: raise NotImplemented(...)

  - id: py-error-not-raised
    message: >-
      This exception is created and thrown away. Put raise before it.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - ':[ \t]*\r?\n(?:\s*#.*\n)*\s*(?:Value|Type|Runtime|Key|Permission|NotImplemented)Error\('
    patterns:
      - pattern-inside: |
          if $CONDITION:
            ...
      - pattern-regex: ^[ \t]*(?:if|elif|else)\b.*:[ \t]*\r?\n(?:\s*#.*\n)*\s*\K(?:Value|Type|Runtime|Key|Permission|NotImplemented)Error\(

  - id: py-naive-utc
    message: >-
      This returns a time with no zone, which later code reads as local time. Use
      datetime.now(timezone.utc).
    languages: [python]
    severity: WARNING
    metadata:
      severity: low
      requires:
        - '\butcnow\b'
    pattern: datetime.datetime.utcnow()
