# Rules for one defect come in pairs that never match the same code: a blocking one where
# the data is shown to come from outside, and an advisory one for the rest.
rules:
  - id: java-shell-injection
    message: >-
      Request data becomes part of a command line. Use ProcessBuilder with no shell and the value
      as its own argument.
    languages: [java]
    severity: WARNING
    metadata:
      severity: critical
      requires:
        - '\bexec\b|ProcessBuilder'
        - 'getParameter\b|getHeader\b|getQueryString|RequestParam|PathVariable'
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        pattern-either:
          - pattern: (HttpServletRequest $R).getParameter(...)
          - pattern: (HttpServletRequest $R).getHeader(...)
          - pattern: (HttpServletRequest $R).getQueryString()
          - patterns:
              - pattern-either:
                  - pattern: $TYPE $METHOD(..., @RequestParam(...) String $P, ...) { ... }
                  - pattern: $TYPE $METHOD(..., @PathVariable(...) String $P, ...) { ... }
              - focus-metavariable: $P
    pattern-propagators:
      - pattern: $STRING.format(..., $X, ...)
        from: $X
        to: $STRING
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if (<... !$ALLOWED.contains($X) ...>) { ... }
                  ...
              - pattern-inside: |
                  if (<... !$X.matches(...) ...>) { ... }
                  ...
          - pattern: $X
    pattern-sinks:
      - requires: REQUEST
        patterns:
          - pattern-either:
              - pattern: Runtime.getRuntime().exec($CMD, ...)
              - pattern: new ProcessBuilder("=~/(.*\/)?(ba)?sh$/", "-c", $CMD, ...)
          - metavariable-regex:
              metavariable: $CMD
              regex: (?!new\s)
          - focus-metavariable: $CMD

  - id: java-shell-built-command
    message: >-
      A command line is assembled from strings, so a value can add arguments or commands. Use
      ProcessBuilder with separate arguments.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bexec\b|ProcessBuilder'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        pattern-either:
          - pattern: (HttpServletRequest $R).getParameter(...)
          - pattern: (HttpServletRequest $R).getHeader(...)
          - pattern: (HttpServletRequest $R).getQueryString()
          - patterns:
              - pattern-either:
                  - pattern: $TYPE $METHOD(..., @RequestParam(...) String $P, ...) { ... }
                  - pattern: $TYPE $METHOD(..., @PathVariable(...) String $P, ...) { ... }
              - focus-metavariable: $P
      - label: BUILT
        patterns:
          - pattern-either:
              - pattern: String.format(...)
              - pattern: '"..." + $X'
          - pattern-not: '"..."'
    pattern-propagators:
      - pattern: $STRING.format(..., $X, ...)
        from: $X
        to: $STRING
        by-side-effect: false
    pattern-sinks:
      - requires: BUILT and not REQUEST
        patterns:
          - pattern-either:
              - pattern: Runtime.getRuntime().exec($CMD, ...)
              - pattern: new ProcessBuilder("=~/(.*\/)?(ba)?sh$/", "-c", $CMD, ...)
          - metavariable-regex:
              metavariable: $CMD
              regex: (?!new\s)
          - focus-metavariable: $CMD

  - id: java-sql-injection
    message: >-
      Request data is spliced into a query. Put a placeholder in the statement and bind the value.
    languages: [java]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '(?i)"\s*(?:select|insert|update|delete)\s'
        - 'getParameter\b|getHeader\b|getQueryString|RequestParam|PathVariable'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        pattern-either:
          - pattern: (HttpServletRequest $R).getParameter(...)
          - pattern: (HttpServletRequest $R).getHeader(...)
          - pattern: (HttpServletRequest $R).getQueryString()
          - patterns:
              - pattern-either:
                  - pattern: $TYPE $METHOD(..., @RequestParam(...) String $P, ...) { ... }
                  - pattern: $TYPE $METHOD(..., @PathVariable(...) String $P, ...) { ... }
              - focus-metavariable: $P
      - label: SQL
        patterns:
          - pattern: '"..."'
          - pattern-regex: (?i)"\s*(select|insert|update|delete)\s(\\.|[^"\\])*"
    pattern-propagators:
      - pattern: $STRING.format(..., $X, ...)
        from: $X
        to: $STRING
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if (<... !$ALLOWED.contains($X) ...>) { ... }
                  ...
              - pattern-inside: |
                  if (<... !$X.matches(...) ...>) { ... }
                  ...
          - pattern: $X
    pattern-sinks:
      - requires: SQL and REQUEST
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executeQuery|executeUpdate|prepareStatement|createQuery|createNativeQuery|query|queryForObject|queryForList|update)$
          - focus-metavariable: $SQL

  - id: java-sql-built-string
    message: >-
      This query is assembled from strings. Bind values to placeholders, and take table or column
      names from a fixed list.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '(?i)"\s*(?:select|insert|update|delete)\s'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        pattern-either:
          - pattern: (HttpServletRequest $R).getParameter(...)
          - pattern: (HttpServletRequest $R).getHeader(...)
          - pattern: (HttpServletRequest $R).getQueryString()
          - patterns:
              - pattern-either:
                  - pattern: $TYPE $METHOD(..., @RequestParam(...) String $P, ...) { ... }
                  - pattern: $TYPE $METHOD(..., @PathVariable(...) String $P, ...) { ... }
              - focus-metavariable: $P
      - label: SQL
        patterns:
          - pattern: '"..."'
          - pattern-regex: (?i)"\s*(select|insert|update|delete)\s(\\.|[^"\\])*"
      - label: BUILT
        patterns:
          - pattern-either:
              - pattern: String.format(...)
              - pattern: '"..." + $X'
          - pattern-not: '"..."'
    pattern-propagators:
      - pattern: $STRING.format(..., $X, ...)
        from: $X
        to: $STRING
        by-side-effect: false
    pattern-sinks:
      - requires: SQL and BUILT and not REQUEST
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executeQuery|executeUpdate|prepareStatement|createQuery|createNativeQuery|query|queryForObject|queryForList|update)$
          - focus-metavariable: $SQL

  - id: java-request-deserialized
    message: >-
      Deserializing a request body lets the sender run code. Accept JSON bound to a fixed type.
    languages: [java]
    severity: WARNING
    metadata:
      severity: critical
      requires:
        - 'ObjectInputStream'
        - 'HttpServletRequest'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    patterns:
      - pattern: new ObjectInputStream(<... (HttpServletRequest $R).getInputStream() ...>)
      - pattern-not-regex: (?s)\A.*setObjectInputFilter.*

  - id: java-hostname-check-off
    message: >-
      Any certificate is accepted for any host name, which allows interception. Keep the default
      hostname verifier.
    languages: [java]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '[hH]ostnameVerifier'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    patterns:
      - pattern-either:
          - pattern: $CLIENT.$SET(($HOST, $SESSION) -> true)
          - pattern: $CLIENT.$SET(NoopHostnameVerifier.INSTANCE)
      - metavariable-regex:
          metavariable: $SET
          regex: (set\w*H|h)ostnameVerifier$
      - pattern-not-inside: if ($OPTED_IN) { ... }
      - focus-metavariable: $SET

  - id: java-trust-all-certificates
    message: >-
      This trust manager accepts every server certificate. Use the default one, with a trust store
      if your CA is private.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'checkServerTrusted'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    pattern: void checkServerTrusted(...) { }

  - id: java-weak-cipher
    message: >-
      This cipher is broken or uses ECB mode, which shows patterns in the data. Use
      AES/GCM/NoPadding with a fresh nonce.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bCipher\b'
        - '\bgetInstance\b'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    patterns:
      - pattern: Cipher.getInstance($NAME, ...)
      - metavariable-regex:
          metavariable: $NAME
          regex: '"(AES"|AES/ECB|DES|RC2|RC4)'

  - id: java-csrf-off
    message: >-
      Without CSRF protection, other sites can act with a user's cookies. Keep it on unless no
      request is authenticated by cookie.
    languages: [java]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bcsrf\b'
        - '\bdisable\b'
    paths:
      exclude: [test, tests, '*Test.java', '*Tests.java', '*IT.java']
    pattern-either:
      - pattern: $HTTP.csrf().disable()
      - pattern: $HTTP.csrf($CSRF -> $CSRF.disable())
      - pattern: $HTTP.csrf(AbstractHttpConfigurer::disable)
