# The `builtin` pack for Java: general-purpose rules for offline use.
# Never tune a rule to a benchmark's answers: its score would stop meaning anything.
rules:
  - id: java-sql-injection
    languages: [java]
    severity: ERROR
    message: Request data becomes part of an SQL statement. Keep the statement fixed and bind the values.
    metadata:
      cwe: ["CWE-89: SQL Injection"]
    mode: taint
    options: &text-only
      taint_assume_safe_numbers: true
      taint_assume_safe_booleans: true
    pattern-sources: &request-data
      - patterns:
          - pattern-either:
              - pattern: (HttpServletRequest $REQUEST).$GETTER(...)
              - pattern: (ServletRequest $REQUEST).$GETTER(...)
          - metavariable-regex:
              metavariable: $GETTER
              regex: ^get(Parameter\w*|Header\w*|Cookies|QueryString|PathInfo|RequestUR[IL]|InputStream|Reader|Parts?)$
      - patterns:
          - pattern-either:
              - pattern-inside: $RESULT $HANDLER(..., @$BINDING $TYPE $PARAMETER, ...) { ... }
              - pattern-inside: $RESULT $HANDLER(..., @$BINDING(...) $TYPE $PARAMETER, ...) { ... }
          - metavariable-regex:
              metavariable: $BINDING
              regex: ^(RequestParam|RequestHeader|RequestBody|PathVariable|CookieValue)$
          - focus-metavariable: $PARAMETER
    pattern-sanitizers:
      - &number
        pattern-either:
          - pattern: Integer.parseInt(...)
          - pattern: Long.parseLong(...)
          - pattern: UUID.fromString(...)
    pattern-sinks:
      - patterns:
          - pattern: $DB.$METHOD($SQL, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: ^(execute(Query|Update|LargeUpdate)|addBatch|prepare(Statement|Call)|create(Native|SQL)?Query|queryFor\w+|batchUpdate)$
          - focus-metavariable: $SQL
      # These method names are too common to trust without the receiver's type.
      - patterns:
          - pattern-either:
              - pattern: (Statement $DB).execute($SQL, ...)
              - pattern: (java.sql.Statement $DB).execute($SQL, ...)
              - pattern: (JdbcTemplate $DB).execute($SQL, ...)
              - pattern: (JdbcTemplate $DB).query($SQL, ...)
              - pattern: (JdbcTemplate $DB).update($SQL, ...)
          - focus-metavariable: $SQL

  - id: java-command-injection
    languages: [java]
    severity: ERROR
    message: Request data becomes part of a command. Run a fixed program, without a shell, on checked arguments.
    metadata:
      cwe: ["CWE-78: OS Command Injection"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-propagators:
      - pattern: $LIST.add($ITEM)
        from: $ITEM
        to: $LIST
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - pattern: Runtime.getRuntime().exec(...)
      - pattern: (Runtime $RUNTIME).exec(...)
      - pattern: new ProcessBuilder(...)
      - pattern: (ProcessBuilder $BUILDER).command(...)

  - id: java-code-injection
    languages: [java]
    severity: ERROR
    message: Request data is evaluated as a script or an expression. Parse it as data instead.
    metadata:
      cwe: ["CWE-94: Code Injection"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (ScriptEngine $ENGINE).eval($CODE, ...)
              - pattern: (GroovyShell $SHELL).evaluate($CODE, ...)
              - pattern: $PARSER.parseExpression($CODE, ...)
          - focus-metavariable: $CODE

  - id: java-ldap-injection
    languages: [java]
    severity: ERROR
    message: Request data becomes part of an LDAP filter. Pass it as a filter argument.
    metadata:
      cwe: ["CWE-90: LDAP Injection"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: $ENCODER.encodeForLDAP(...)
      - pattern: LdapEncoder.filterEncode(...)
    pattern-sinks:
      - patterns:
          - pattern: ($TYPE $DIRECTORY).search($BASE, $FILTER, ...)
          - metavariable-regex:
              metavariable: $TYPE
              regex: .*(DirContext|LdapContext|LdapTemplate)$
          - focus-metavariable: $FILTER

  - id: java-xpath-injection
    languages: [java]
    severity: ERROR
    message: Request data becomes part of an XPath expression. Supply it through an XPathVariableResolver.
    metadata:
      cwe: ["CWE-643: XPath Injection"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: $ENCODER.encodeForXPath(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (javax.xml.xpath.XPath $XPATH).$METHOD($QUERY, ...)
              - pattern: (XPath $XPATH).$METHOD($QUERY, ...)
              - pattern: $FACTORY.newXPath().$METHOD($QUERY, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: ^(compile|evaluate|evaluateExpression)$
          - focus-metavariable: $QUERY

  - id: java-path-traversal
    languages: [java]
    severity: ERROR
    message: Request data chooses a file path. Normalise it and check that it stays in the intended folder.
    metadata:
      cwe: ["CWE-22: Path Traversal"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - pattern: FilenameUtils.getName(...)
    pattern-sinks:
      - patterns:
          - pattern: new $TYPE(...)
          - metavariable-regex:
              metavariable: $TYPE
              regex: ^(java\.io\.)?(File|FileInputStream|FileOutputStream|FileReader|FileWriter|RandomAccessFile)$
      - pattern: java.nio.file.Paths.get(...)
      - pattern: Paths.get(...)
      - pattern: Path.of(...)
      - pattern: (Path $FOLDER).resolve(...)

  - id: java-cross-site-scripting
    languages: [java]
    severity: WARNING
    message: Request data is written to the response without escaping. Encode it for HTML first.
    metadata:
      cwe: ["CWE-79: Cross-site Scripting"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
      - patterns:
          - pattern: $ENCODER.$ESCAPE(...)
          - metavariable-regex:
              metavariable: $ESCAPE
              regex: ^(encodeForHTML|forHtml|htmlEscape|escapeHtml)\w*$
    pattern-sinks:
      - pattern: $RESPONSE.getWriter().$WRITE(...)
      - pattern: (HttpServletResponse $RESPONSE).getOutputStream().$WRITE(...)
      - patterns:
          - pattern-inside: |
              $TYPE $OUT = $RESPONSE.getWriter();
              ...
          - pattern: $OUT.$WRITE(...)

  - id: java-open-redirect
    languages: [java]
    severity: WARNING
    message: Request data chooses where a redirect leads. Allow only known destinations.
    metadata:
      cwe: ["CWE-601: Open Redirect"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - pattern: $RESPONSE.sendRedirect(...)
      - pattern: $RESPONSE.setHeader("Location", ...)
      - pattern: new RedirectView(...)
      - pattern: '"redirect:" + $URL'

  - id: java-unsafe-deserialization
    languages: [java]
    severity: ERROR
    message: Request data is read as Java objects, which can run code. Use a data format such as JSON.
    metadata:
      cwe: ["CWE-502: Deserialization of Untrusted Data"]
    mode: taint
    pattern-sources: *request-data
    pattern-sinks:
      - patterns:
          - pattern: new $TYPE(...)
          - metavariable-regex:
              metavariable: $TYPE
              regex: ^(java\.\w+\.)?(ObjectInputStream|XMLDecoder)$
      - pattern: SerializationUtils.deserialize(...)

  - id: java-server-side-request-forgery
    languages: [java]
    severity: WARNING
    message: Request data chooses a URL that the server fetches. Allow only known hosts.
    metadata:
      cwe: ["CWE-918: Server-Side Request Forgery"]
    mode: taint
    options: *text-only
    pattern-sources: *request-data
    pattern-sanitizers:
      - *number
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $URL.openConnection(...)
              - pattern: $URL.openStream()
              - pattern: HttpRequest.newBuilder($URL)
              - pattern: new HttpGet($URL)
              - pattern: $CLIENT.getForObject($URL, ...)
              - pattern: $CLIENT.getForEntity($URL, ...)
          - focus-metavariable: $URL

  - id: java-weak-hash
    languages: [java]
    severity: WARNING
    message: MD2, MD4, MD5 and SHA-1 are broken. Use SHA-256, or PBKDF2 for passwords.
    metadata:
      cwe: ["CWE-328: Use of Weak Hash"]
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: MessageDigest.getInstance("$NAME", ...)
              - pattern: java.security.MessageDigest.getInstance("$NAME", ...)
          - metavariable-regex:
              metavariable: $NAME
              regex: (?i)^(md[245]|sha|sha-?1)$
      - patterns:
          - pattern: DigestUtils.$HASH(...)
          - metavariable-regex:
              metavariable: $HASH
              regex: ^(md[25]|sha1)

  - id: java-weak-cipher
    languages: [java]
    severity: WARNING
    message: This cipher or mode does not keep data secret (a bare "AES" means ECB). Use AES/GCM/NoPadding.
    metadata:
      cwe: ["CWE-327: Use of a Broken or Risky Cryptographic Algorithm"]
    patterns:
      - pattern-either:
          - pattern: Cipher.getInstance("$NAME", ...)
          - pattern: javax.crypto.Cipher.getInstance("$NAME", ...)
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)^((DES|DESede|RC2|RC4|ARCFOUR|Blowfish)(/.*)?|AES(/ECB/.*)?)$

  - id: java-weak-random
    languages: [java]
    severity: INFO
    message: This generator is predictable. Use SecureRandom if the value is a token, key or password.
    metadata:
      cwe: ["CWE-330: Use of Insufficiently Random Values"]
    pattern-either:
      - pattern: new Random(...)
      - pattern: new java.util.Random(...)
      - pattern: Math.random()
      - pattern: java.lang.Math.random()
      - pattern: ThreadLocalRandom.current()

  - id: java-insecure-cookie
    languages: [java]
    severity: WARNING
    message: This cookie is also sent over plain HTTP. Call setSecure(true) before adding it.
    metadata:
      cwe: ["CWE-614: Sensitive Cookie Without 'Secure' Attribute"]
    patterns:
      - pattern: $RESPONSE.addCookie($COOKIE);
      - pattern-not-inside: |
          $COOKIE.setSecure(true);
          ...
