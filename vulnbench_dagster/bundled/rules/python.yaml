# The `builtin` pack for Python: general-purpose rules for offline use.
# Never tune a rule to a benchmark's answers: its score would stop meaning anything.
rules:
  - id: python-sql-injection
    languages: [python]
    severity: ERROR
    message: Request data becomes part of an SQL statement. Keep the statement fixed and bind the values.
    metadata:
      cwe: ["CWE-89: SQL Injection"]
    mode: taint
    pattern-sources: &request-data
      - patterns:
          - pattern-either:
              - pattern: flask.request.$PART
              - pattern: request.$PART
          - metavariable-regex:
              metavariable: $PART
              regex: ^(args|form|values|cookies|headers|files|json|data|query_string|referrer|get_json|get_data|GET|POST|COOKIES|FILES|META|body|query_params)$
      - patterns:
          - pattern-inside: |
              @$APP.$VERB(...)
              def $VIEW(..., $PARAMETER, ...):
                  ...
          - metavariable-regex:
              metavariable: $VERB
              regex: ^(route|get|post|put|delete)$
          - focus-metavariable: $PARAMETER
    pattern-sanitizers:
      - &number
        pattern-either:
          - pattern: int(...)
          - pattern: float(...)
          - pattern: len(...)
          - pattern: uuid.UUID(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DB.execute($SQL, ...)
              - pattern: $DB.executemany($SQL, ...)
              - pattern: $DB.executescript($SQL)
              - pattern: $MODEL.objects.raw($SQL, ...)
              - pattern: django.db.models.expressions.RawSQL($SQL, ...)
          - focus-metavariable: $SQL

  - id: python-command-injection
    languages: [python]
    severity: ERROR
    message: Request data reaches a shell. Pass the program a list of arguments and use no shell.
    metadata:
      cwe: ["CWE-78: OS Command Injection"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: shlex.quote(...)
      - pattern: shlex.join(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.system($COMMAND)
              - pattern: os.popen($COMMAND, ...)
              - pattern: subprocess.getoutput($COMMAND, ...)
              - pattern: subprocess.getstatusoutput($COMMAND, ...)
              - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
              - pattern: subprocess.$RUN([$SHELL, "-c", $COMMAND, ...], ...)
              - pattern: asyncio.create_subprocess_shell($COMMAND, ...)
          - focus-metavariable: $COMMAND

  - id: python-code-injection
    languages: [python]
    severity: ERROR
    message: Request data is run as code or compiled as a template. Parse it as data instead.
    metadata:
      cwe: ["CWE-94: Code Injection"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: exec($CODE, ...)
              - pattern: flask.render_template_string($CODE, ...)
              - pattern: jinja2.Template($CODE, ...)
          - focus-metavariable: $CODE

  - id: python-ldap-injection
    languages: [python]
    severity: ERROR
    message: Request data becomes part of an LDAP filter. Pass it through escape_filter_chars.
    metadata:
      cwe: ["CWE-90: LDAP Injection"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: ldap.filter.escape_filter_chars(...)
      - pattern: ldap3.utils.conv.escape_filter_chars(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $LDAP.search_s($BASE, $SCOPE, $FILTER, ...)
              - pattern: $LDAP.search_ext_s($BASE, $SCOPE, $FILTER, ...)
              - pattern: $LDAP.search(..., search_filter=$FILTER, ...)
              - pattern: $LDAP.search($BASE, $FILTER, ..., attributes=$ATTRIBUTES, ...)
          - focus-metavariable: $FILTER

  - id: python-xpath-injection
    languages: [python]
    severity: ERROR
    message: Request data becomes part of an XPath expression. Pass it as an XPath variable.
    metadata:
      cwe: ["CWE-643: XPath Injection"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NODE.xpath($QUERY, ...)
              - pattern: lxml.etree.XPath($QUERY, ...)
          - focus-metavariable: $QUERY

  - id: python-path-traversal
    languages: [python]
    severity: ERROR
    message: Request data chooses a file path. Resolve it and check that it stays in the intended folder.
    metadata:
      cwe: ["CWE-22: Path Traversal"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: os.path.basename(...)
      - pattern: werkzeug.utils.secure_filename(...)
      - pattern: werkzeug.utils.safe_join(...)
      - pattern: werkzeug.security.safe_join(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: open($PATH, ...)
              - pattern: io.open($PATH, ...)
              - pattern: codecs.open($PATH, ...)
              - pattern: os.remove($PATH, ...)
              - pattern: os.listdir($PATH)
              - pattern: shutil.rmtree($PATH, ...)
              - pattern: flask.send_file($PATH, ...)
              - pattern: $PATH.read_text(...)
              - pattern: $PATH.read_bytes()
              - pattern: $PATH.write_text(...)
              - pattern: $PATH.write_bytes(...)
          - focus-metavariable: $PATH

  - id: python-cross-site-scripting
    languages: [python]
    severity: WARNING
    message: Request data is sent as HTML without escaping. Escape it, or render it through a template.
    metadata:
      cwe: ["CWE-79: Cross-site Scripting"]
    mode: taint
    # A view returns whatever its calls produce; without this every lookup by a request value would count.
    options:
      taint_assume_safe_functions: true
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern: flask.request.$PART.get(...)
              - pattern: flask.request.$PART[...]
              - pattern: request.$PART.get(...)
              - pattern: request.$PART[...]
          - metavariable-regex:
              metavariable: $PART
              regex: ^(args|form|values|cookies|headers|GET|POST|COOKIES|META)$
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: flask.make_response($HTML, ...)
              - pattern: flask.Response($HTML)
              - pattern: markupsafe.Markup($HTML)
              - pattern: django.http.HttpResponse($HTML)
              - pattern: django.utils.safestring.mark_safe($HTML)
          - focus-metavariable: $HTML
      - patterns:
          - pattern-inside: |
              @$APP.$VERB(...)
              def $VIEW(...):
                  ...
          - metavariable-regex:
              metavariable: $VERB
              regex: ^(route|get|post|put|delete)$
          - pattern: return $HTML
          - pattern-not: return {...}
          - focus-metavariable: $HTML

  - id: python-open-redirect
    languages: [python]
    severity: WARNING
    message: Request data chooses where a redirect leads. Allow only known destinations.
    metadata:
      cwe: ["CWE-601: Open Redirect"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: flask.url_for(...)
      - pattern: django.urls.reverse(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: flask.redirect($URL, ...)
              - pattern: django.shortcuts.redirect($URL, ...)
              - pattern: django.http.HttpResponseRedirect($URL, ...)
          - focus-metavariable: $URL

  - id: python-unsafe-deserialization
    languages: [python]
    severity: ERROR
    message: Request data is loaded by a format that can run code. Use JSON or yaml.safe_load.
    metadata:
      cwe: ["CWE-502: Deserialization of Untrusted Data"]
    mode: taint
    pattern-sources: *request-data
    pattern-sinks:
      - pattern: pickle.load(...)
      - pattern: pickle.loads(...)
      - pattern: marshal.loads(...)
      - pattern: jsonpickle.decode(...)
      - pattern: yaml.unsafe_load(...)
      - patterns:
          - pattern: yaml.load(...)
          - pattern-not: yaml.load($TEXT, yaml.SafeLoader)
          - pattern-not: yaml.load($TEXT, Loader=yaml.SafeLoader)
          - pattern-not: yaml.load($TEXT, Loader=yaml.CSafeLoader)

  - id: python-server-side-request-forgery
    languages: [python]
    severity: WARNING
    message: Request data chooses a URL that the server fetches. Allow only known hosts.
    metadata:
      cwe: ["CWE-918: Server-Side Request Forgery"]
    mode: taint
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: requests.$VERB($URL, ...)
              - pattern: httpx.$VERB($URL, ...)
          - metavariable-regex:
              metavariable: $VERB
              regex: ^(get|head|post|put|patch|delete)$
          - focus-metavariable: $URL
      - patterns:
          - pattern: urllib.request.urlopen($URL, ...)
          - focus-metavariable: $URL

  - id: python-weak-hash
    languages: [python]
    severity: WARNING
    message: Collisions can be found for MD4, MD5 and SHA-1. Use SHA-256, or scrypt for passwords.
    metadata:
      cwe: ["CWE-328: Use of Weak Hash"]
    patterns:
      - pattern-either:
          - pattern: hashlib.md5(...)
          - pattern: hashlib.sha1(...)
          - patterns:
              - pattern: hashlib.new("$NAME", ...)
              - metavariable-regex:
                  metavariable: $NAME
                  regex: (?i)^(md4|md5|sha-?1)$
      - pattern-not: hashlib.$HASH(..., usedforsecurity=False, ...)

  - id: python-weak-cipher
    languages: [python]
    severity: WARNING
    message: This cipher or mode does not keep data secret. Use AES-GCM or ChaCha20-Poly1305.
    metadata:
      cwe: ["CWE-327: Use of a Broken or Risky Cryptographic Algorithm"]
    pattern-either:
      - pattern: Crypto.Cipher.DES.new(...)
      - pattern: Crypto.Cipher.DES3.new(...)
      - pattern: Crypto.Cipher.ARC4.new(...)
      - pattern: Crypto.Cipher.Blowfish.new(...)
      - pattern: $CIPHER.new($KEY, $CIPHER.MODE_ECB, ...)
      - pattern: cryptography.hazmat.primitives.ciphers.modes.ECB()

  - id: python-weak-random
    languages: [python]
    severity: INFO
    message: The random module is predictable. Use secrets if this value is a token, key or password.
    metadata:
      cwe: ["CWE-330: Use of Insufficiently Random Values"]
    patterns:
      - pattern: random.$DRAW(...)
      - metavariable-regex:
          metavariable: $DRAW
          regex: ^(random|randint|randrange|randbytes|getrandbits|choice|choices|sample|uniform)$

  - id: python-insecure-cookie
    languages: [python]
    severity: WARNING
    message: This cookie is also sent over plain HTTP. Set secure=True.
    metadata:
      cwe: ["CWE-614: Sensitive Cookie Without 'Secure' Attribute"]
    pattern-either:
      - pattern: $RESPONSE.set_cookie(..., secure=False, ...)
      - patterns:
          - pattern: $RESPONSE.set_cookie(...)
          - pattern-not: $RESPONSE.set_cookie(..., secure=$SECURE, ...)
