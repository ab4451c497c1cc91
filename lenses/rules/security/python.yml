# Rules for one defect come in pairs that never match the same code: a blocking one where
# the data is shown to come from outside, and an advisory one for the rest.
rules:
  - id: py-shell-injection
    message: >-
      A shell command is built from a value the caller controls. Pass an argument list without a
      shell, or quote the value with shlex.quote.
    languages: [python]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\b(?:subprocess|os|asyncio)\b'
        - '\bshell\s*=|\bos\s*\.\s*(?:system|popen)\b|\bos\s+as\b|from\s+os\s+import|get(?:status)?output|create_subprocess_shell'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
      - label: PARAMETER
        pattern-either:
          - patterns:
              - pattern: |
                  def $F(..., $P, ...):
                    ...
              - metavariable-regex:
                  metavariable: $P
                  regex: (?!(self|cls)$)
              - focus-metavariable: $P
          - pattern: input(...)
          - pattern: sys.argv
      - label: SPLICED
        requires: PARAMETER
        pattern-either:
          - pattern: f"..."
          - pattern: '"..." + $X'
          - pattern: $X + "..."
          - pattern: '"..." % $X'
          - pattern: '"...".format(...)'
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if <... $X not in $ALLOWED ...>:
                    ...
                  ...
              - pattern-inside: |
                  if <... $X in $ALLOWED ...>:
                    ...
          - pattern: $X
    pattern-sinks:
      - requires: REQUEST or SPLICED
        patterns:
          - pattern-either:
              - pattern: subprocess.$RUN($CMD, ..., shell=True, ...)
              - pattern: subprocess.getoutput($CMD, ...)
              - pattern: subprocess.getstatusoutput($CMD, ...)
              - pattern: asyncio.create_subprocess_shell($CMD, ...)
              - pattern: os.system($CMD)
              - pattern: os.popen($CMD, ...)
          - focus-metavariable: $CMD

  - id: py-shell-dynamic-command
    message: >-
      A computed string is run by a shell, so metacharacters in it are executed. Pass an argument
      list without a shell.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:subprocess|os|asyncio)\b'
        - '\bshell\s*=|\bos\s*\.\s*(?:system|popen)\b|\bos\s+as\b|from\s+os\s+import|get(?:status)?output|create_subprocess_shell'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
      - label: PARAMETER
        pattern-either:
          - patterns:
              - pattern: |
                  def $F(..., $P, ...):
                    ...
              - metavariable-regex:
                  metavariable: $P
                  regex: (?!(self|cls)$)
              - focus-metavariable: $P
          - pattern: input(...)
          - pattern: sys.argv
      - label: SPLICED
        requires: PARAMETER
        pattern-either:
          - pattern: f"..."
          - pattern: '"..." + $X'
          - pattern: $X + "..."
          - pattern: '"..." % $X'
          - pattern: '"...".format(...)'
      - label: DYNAMIC
        patterns:
          - patterns:
              - pattern-either:
                  - pattern: subprocess.$RUN($CMD, ..., shell=True, ...)
                  - pattern: subprocess.getoutput($CMD, ...)
                  - pattern: subprocess.getstatusoutput($CMD, ...)
                  - pattern: asyncio.create_subprocess_shell($CMD, ...)
                  - pattern: os.system($CMD)
                  - pattern: os.popen($CMD, ...)
              - focus-metavariable: $CMD
          - metavariable-pattern:
              metavariable: $CMD
              patterns:
                - pattern: $ANY
                - pattern-not: '"..."'
                - pattern-not-regex: (?s).*\bquote\(.*
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if <... $X not in $ALLOWED ...>:
                    ...
                  ...
              - pattern-inside: |
                  if <... $X in $ALLOWED ...>:
                    ...
          - pattern: $X
    pattern-sinks:
      - requires: DYNAMIC and not (REQUEST or SPLICED)
        patterns:
          - pattern-either:
              - pattern: subprocess.$RUN($CMD, ..., shell=True, ...)
              - pattern: subprocess.getoutput($CMD, ...)
              - pattern: subprocess.getstatusoutput($CMD, ...)
              - pattern: asyncio.create_subprocess_shell($CMD, ...)
              - pattern: os.system($CMD)
              - pattern: os.popen($CMD, ...)
          - focus-metavariable: $CMD

  - id: py-sql-injection
    message: >-
      A value is spliced into SQL text. Put a placeholder in the statement and pass the value as a
      parameter.
    languages: [python]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\b(?:execute|executemany|executescript|raw|read_sql|read_sql_query)\b'
        - '(?i)["'']\s*(?:select|insert|update|delete)\s'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
      - label: PARAMETER
        pattern-either:
          - patterns:
              - pattern: |
                  def $F(..., $P, ...):
                    ...
              - metavariable-regex:
                  metavariable: $P
                  regex: (?!(self|cls)$)
              - focus-metavariable: $P
          - pattern: input(...)
          - pattern: sys.argv
      - label: SQL
        patterns:
          - pattern-either:
              - pattern: $V = $Q
              - pattern: $DB.$RUN($Q, ...)
              - pattern: text($Q)
          - metavariable-regex:
              metavariable: $Q
              regex: (?i)[(\s]*[fr]*["']+\s*(select|insert|update|delete)\s
          - focus-metavariable: $Q
      - label: VALUE
        patterns:
          - pattern-either:
              - pattern: $V = $Q
              - pattern: $DB.$RUN($Q, ...)
              - pattern: text($Q)
          - metavariable-regex:
              metavariable: $Q
              regex: (?is)[(\s]*[fr]*["']+\s*(select|insert|update|delete)\s.*([=<>]|\blike|\bvalues\s*\()\s*['"]?%?(\{[\w.]*\}|["']\s*\+|%s.*["'][\s)]*%)
          - focus-metavariable: $Q
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if <... $X not in $ALLOWED ...>:
                    ...
                  ...
              - pattern-inside: |
                  if <... $X in $ALLOWED ...>:
                    ...
          - pattern: $X
    pattern-sinks:
      - requires: SQL and REQUEST
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executemany|executescript|raw|read_sql|read_sql_query)$
          - focus-metavariable: $SQL
      - requires: VALUE and PARAMETER and not REQUEST
        patterns:
          - pattern: $DB.$RUN($SQL)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executemany|executescript|raw|read_sql|read_sql_query)$
          - focus-metavariable: $SQL

  - id: py-sql-built-string
    message: >-
      This SQL is assembled from strings. Bind values as parameters, and take table or column
      names from a fixed list.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:execute|executemany|executescript|raw|read_sql|read_sql_query)\b'
        - '(?i)["'']\s*(?:select|insert|update|delete)\s'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
      - label: PARAMETER
        pattern-either:
          - patterns:
              - pattern: |
                  def $F(..., $P, ...):
                    ...
              - metavariable-regex:
                  metavariable: $P
                  regex: (?!(self|cls)$)
              - focus-metavariable: $P
          - pattern: input(...)
          - pattern: sys.argv
      - label: SQL
        patterns:
          - pattern-either:
              - pattern: $V = $Q
              - pattern: $DB.$RUN($Q, ...)
              - pattern: text($Q)
          - metavariable-regex:
              metavariable: $Q
              regex: (?i)[(\s]*[fr]*["']+\s*(select|insert|update|delete)\s
          - focus-metavariable: $Q
      - label: VALUE
        patterns:
          - pattern-either:
              - pattern: $V = $Q
              - pattern: $DB.$RUN($Q, ...)
              - pattern: text($Q)
          - metavariable-regex:
              metavariable: $Q
              regex: (?is)[(\s]*[fr]*["']+\s*(select|insert|update|delete)\s.*([=<>]|\blike|\bvalues\s*\()\s*['"]?%?(\{[\w.]*\}|["']\s*\+|%s.*["'][\s)]*%)
          - focus-metavariable: $Q
      - label: BUILT
        patterns:
          - pattern-either:
              - pattern: f"...{$X}..."
              - pattern: '"..." + $X'
              - pattern: '"..." % $X'
              - pattern: '"...".format(...)'
          - pattern-not: '"..." + "..."'
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if <... $X not in $ALLOWED ...>:
                    ...
                  ...
              - pattern-inside: |
                  if <... $X in $ALLOWED ...>:
                    ...
          - pattern: $X
    pattern-sinks:
      - requires: SQL and BUILT and not (REQUEST or (VALUE and PARAMETER))
        patterns:
          - pattern: $DB.$RUN($SQL)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executemany|executescript|raw|read_sql|read_sql_query)$
          - focus-metavariable: $SQL
      - requires: SQL and BUILT and not REQUEST
        patterns:
          - pattern: $DB.$RUN($SQL, $VALUES, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: (execute|executemany|executescript|raw|read_sql|read_sql_query)$
          - focus-metavariable: $SQL

  - id: py-code-injection
    message: >-
      Request data is run as Python code. Parse it with json.loads or ast.literal_eval instead.
    languages: [python]
    severity: WARNING
    metadata:
      severity: critical
      requires:
        - '(?:^|[^.\w])(?:eval|exec)\s*\('
        - '\brequest\b'
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sinks:
      - requires: REQUEST
        patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: exec($CODE, ...)
          - focus-metavariable: $CODE

  - id: py-eval-dynamic
    message: >-
      A computed string is run as Python code. Use ast.literal_eval for data, or a table of
      allowed functions.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '(?:^|[^.\w])(?:eval|exec)\s*\('
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
      - label: DYNAMIC
        patterns:
          - patterns:
              - pattern-either:
                  - pattern: eval($CODE, ...)
                  - pattern: exec($CODE, ...)
              - focus-metavariable: $CODE
          - metavariable-pattern:
              metavariable: $CODE
              patterns:
                - pattern: $ANY
                - pattern-not: '"..."'
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sinks:
      - requires: DYNAMIC and not REQUEST
        patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: exec($CODE, ...)
          - focus-metavariable: $CODE

  - id: py-request-unpickled
    message: >-
      Unpickling request data lets the sender run code. Accept JSON instead.
    languages: [python]
    severity: WARNING
    metadata:
      severity: critical
      requires:
        - '\b(?:pickle|dill|marshal|jsonpickle)\b'
        - '\brequest\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    mode: taint
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
    pattern-sanitizers:
      - patterns:
          - pattern: $STORE.$READ(...)
          - metavariable-regex:
              metavariable: $STORE
              regex: (?i).*(cache|redis|store|signer|fernet|objects|db|session)
      - pattern: open(...)
    pattern-sinks:
      - requires: REQUEST
        pattern-either:
          - pattern: pickle.loads(...)
          - pattern: pickle.load(...)
          - pattern: dill.loads(...)
          - pattern: marshal.loads(...)
          - pattern: jsonpickle.decode(...)

  - id: py-template-injection
    message: >-
      Request data becomes template source, which can run code. Keep the template fixed and pass
      the data as a variable.
    languages: [python]
    severity: WARNING
    metadata:
      severity: critical
      requires:
        - 'render_template_string|\bTemplate\b'
        - '\b(?:flask|jinja2)\b'
        - '\brequest\b'
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sinks:
      - requires: REQUEST
        patterns:
          - pattern-either:
              - pattern: flask.render_template_string($SOURCE, ...)
              - pattern: jinja2.Template($SOURCE, ...)
          - focus-metavariable: $SOURCE

  - id: py-path-traversal
    message: >-
      Request data chooses a file path, so "../" can reach other files. Resolve the path and check
      it stays in its folder.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:open|send_file)\b'
        - '\brequest(?:\s+as\b|\s*\.\s*(?:args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)\b)'
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
    pattern-propagators:
      - patterns:
          - pattern-either:
              - pattern: $KEEPS(..., $X, ...)
              - pattern: $KEEPS(..., $K=$X, ...)
          - metavariable-regex:
              metavariable: $KEEPS
              regex: (?s)(str|text|os\.path\.join|.*\.format)$
        from: $X
        to: $KEEPS
        by-side-effect: false
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  if <... $X not in $ALLOWED ...>:
                    ...
                  ...
              - pattern-inside: |
                  if <... $X in $ALLOWED ...>:
                    ...
          - pattern: $X
    pattern-sinks:
      - requires: REQUEST
        patterns:
          - pattern-either:
              - pattern: open($FILE, ...)
              - pattern: flask.send_file($FILE, ...)
          - focus-metavariable: $FILE

  - id: py-request-forgery
    message: >-
      Request data chooses the URL that the server fetches. Check the host against an allow-list
      first.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\b(?:requests|httpx|urlopen)\b'
        - '\brequest(?:\s+as\b|\s*\.\s*(?:args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)\b)'
    mode: taint
    options:
      taint_assume_safe_functions: true
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    pattern-sources:
      - label: REQUEST
        patterns:
          - pattern-either:
              - pattern: request.$PART
              - pattern: flask.request.$PART
              - pattern: self.request.$PART
              - pattern: request.$PART(...).get(...)
          - metavariable-regex:
              metavariable: $PART
              regex: (args|form|values|cookies|files|json|data|body|get_json|get_data|GET|POST|COOKIES|FILES|query_params|path_params)$
    pattern-sanitizers:
      - pattern: $BASE + $REST
      - pattern: f"..."
    pattern-sinks:
      - requires: REQUEST
        patterns:
          - pattern-either:
              - pattern: requests.get($URL, ...)
              - pattern: requests.post($URL, ...)
              - pattern: httpx.get($URL, ...)
              - pattern: httpx.post($URL, ...)
              - pattern: urllib.request.urlopen($URL, ...)
          - focus-metavariable: $URL

  - id: py-yaml-unsafe-load
    message: >-
      This YAML loader can build arbitrary Python objects. Use yaml.safe_load.
    languages: [python]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\byaml\b'
        - '\b(?:unsafe_)?load(?:_all)?\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-inside: |
          import yaml
          ...
      - pattern-not-inside: |
          yaml = $OTHER(...)
          ...
      - pattern-either:
          - pattern: yaml.unsafe_load(...)
          - pattern: yaml.unsafe_load_all(...)
          - pattern: yaml.load($DATA)
          - pattern: yaml.load_all($DATA)
          - patterns:
              - pattern-either:
                  - pattern: yaml.$LOAD($DATA, Loader=yaml.$LOADER)
                  - pattern: yaml.$LOAD($DATA, yaml.$LOADER)
              - metavariable-regex:
                  metavariable: $LOAD
                  regex: load(_all)?$
              - metavariable-regex:
                  metavariable: $LOADER
                  regex: C?(Unsafe)?Loader$

  - id: py-tls-verify-off
    message: >-
      Certificate checks are off, so anyone on the network can read or change this traffic. Remove
      verify=False, or point verify at your CA bundle.
    languages: [python]
    severity: WARNING
    metadata:
      severity: high
      requires:
        - '\bverify\s*='
        - '\bFalse\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-either:
          - pattern: requests.$CALL(..., verify=False, ...)
          - pattern: httpx.$CALL(..., verify=False, ...)
          - patterns:
              - pattern: $CLIENT.$CALL(..., verify=False, ...)
              - metavariable-regex:
                  metavariable: $CLIENT
                  regex: (?i).*session$
              - metavariable-regex:
                  metavariable: $CALL
                  regex: (get|post|put|patch|delete|head|request)$
      - pattern-not-inside:
          patterns:
            - pattern: |
                if $OPTED_IN:
                  ...
            - metavariable-regex:
                metavariable: $OPTED_IN
                regex: (?is).*(secure|verif|ssl|tls|cert|debug|dev|local)

  - id: py-ssl-unverified-context
    message: >-
      This TLS context accepts any certificate. Use ssl.create_default_context, with your CA file
      if needed.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '_create_unverified_context|CERT_NONE'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-either:
          - pattern: ssl._create_unverified_context
          - pattern: $CONTEXT.verify_mode = ssl.CERT_NONE
      - pattern-not-inside:
          patterns:
            - pattern: |
                if $OPTED_IN:
                  ...
            - metavariable-regex:
                metavariable: $OPTED_IN
                regex: (?is).*(secure|verif|ssl|tls|cert|debug|dev|local)

  - id: py-jwt-unverified
    message: >-
      The token's signature is not checked, so its claims can be forged. Verify it with the key
      and a fixed list of algorithms.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bjwt\b'
        - '\bFalse\b'
        - 'verify'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    pattern: 'jwt.decode(..., options={..., "verify_signature": False, ...}, ...)'

  - id: py-ssh-any-host-key
    message: >-
      Unknown SSH host keys are accepted, which allows interception. Load known hosts and use
      RejectPolicy.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - 'AutoAddPolicy'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    pattern: $CLIENT.set_missing_host_key_policy(<... paramiko.AutoAddPolicy ...>)

  - id: py-flask-debug
    message: >-
      Flask's debugger lets anyone who reaches it run code. Take the debug setting from the
      environment.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bFlask\b'
        - '\bdebug\s*='
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern-inside: |
          $APP = flask.Flask(...)
          ...
      - pattern: $APP.run(..., debug=True, ...)

  - id: py-password-fast-hash
    message: >-
      A fast hash makes stolen passwords cheap to guess. Use argon2, scrypt or bcrypt.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\bhashlib\b'
        - '(?i)passw'
    patterns:
      - pattern: hashlib.$HASH($DATA)
      - metavariable-regex:
          metavariable: $HASH
          regex: (md5|sha1|sha256|sha512)$
      - metavariable-regex:
          metavariable: $DATA
          regex: (?i).*passw

  - id: py-guessable-secret
    message: >-
      The random module is predictable. Make secrets with the secrets module.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\brandom\b'
        - '(?i)(?:token|secret|password|otp|nonce|salt)\s*[:=]'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    patterns:
      - pattern: $NAME = <... random.$PICK(...) ...>
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)[\w.]*(token|secret|password|otp|nonce|salt)$
      - metavariable-regex:
          metavariable: $PICK
          regex: (random|randint|randrange|choice|choices|sample|getrandbits)$

  - id: py-mktemp-race
    message: >-
      Another process can create this name before you open it. Use NamedTemporaryFile or mkstemp.
    languages: [python]
    severity: WARNING
    metadata:
      severity: medium
      requires:
        - '\btempfile\b'
        - '\bmktemp\b'
    paths:
      exclude: [test, tests, test_*.py, '*_test.py', conftest.py]
    pattern: tempfile.mktemp(...)
