"""Real Semgrep tells each builtin rule's flawed snippet from its repaired twin."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

import vulnbench_dagster

PACK = Path(vulnbench_dagster.__file__).parent / "bundled" / "rules"
RULES = [rule for path in sorted(PACK.glob("*.yaml")) for rule in yaml.safe_load(path.read_text())["rules"]]

FLASK = """\
import hashlib, json, os, pickle, random, secrets, shlex, subprocess
import requests
from Crypto.Cipher import AES
from flask import redirect, request, url_for
from ldap.filter import escape_filter_chars
from markupsafe import escape

@app.route("/")
def view():
    value = request.args.get("value")
    %s
"""
SERVLET = """\
class Page extends HttpServlet {
    Statement db; ScriptEngine engine; DirContext directory; XPath xpath;

    void doGet(HttpServletRequest request, HttpServletResponse response) throws Exception {
        String value = request.getParameter("value");
        %s
    }
}
"""
CONTRACT = """\
contract Page {
    function act(address payable to, uint256 value) public {
        %s
    }
}
"""
FRAMES = {"python": (FLASK, ".py"), "java": (SERVLET, ".java"), "solidity": (CONTRACT, ".sol")}

# Rule: (flawed, repaired).
SNIPPETS = {
    "python-sql-injection": ('db.execute(f"SELECT {value}")', 'db.execute("SELECT ?", [value])'),
    "python-command-injection": (
        'subprocess.run("ls " + value, shell=True)',
        'os.system("ls -- " + shlex.quote(value))',
    ),
    "python-code-injection": ("eval(value)", 'eval("x + 1", {"x": int(value)})'),
    "python-ldap-injection": (
        'ldap.search_s(BASE, 2, f"(cn={value})")',
        'ldap.search_s(BASE, 2, f"(cn={escape_filter_chars(value)})")',
    ),
    "python-xpath-injection": ('tree.xpath(f"//a[@id={value}]")', 'tree.xpath("//a[@id=$id]", id=value)'),
    "python-path-traversal": ('open("docs/" + value)', 'open("docs/" + os.path.basename(value))'),
    "python-cross-site-scripting": ('return f"<p>{value}</p>"', 'return f"<p>{escape(value)}</p>"'),
    "python-open-redirect": ("return redirect(value)", 'return redirect(url_for("search", q=value))'),
    "python-unsafe-deserialization": ("pickle.loads(value.encode())", "json.loads(value)"),
    "python-server-side-request-forgery": ("requests.get(value)", 'requests.get(API, params={"q": value})'),
    "python-weak-hash": ('hashlib.new("MD5", b"x")', 'hashlib.new("sha256", b"x")'),
    "python-weak-cipher": ("AES.new(KEY, AES.MODE_ECB)", "AES.new(KEY, AES.MODE_GCM)"),
    "python-weak-random": ("random.getrandbits(64)", "secrets.randbits(64)"),
    "python-insecure-cookie": ('reply.set_cookie("id", "1")', 'reply.set_cookie("id", "1", secure=True)'),
    "java-sql-injection": (
        'db.execute("SELECT " + value);',
        'connection.prepareStatement("SELECT ?").setString(1, value);',
    ),
    "java-command-injection": (
        'new ProcessBuilder("sh", "-c", "sleep " + value).start();',
        'new ProcessBuilder("sh", "-c", "sleep " + Integer.parseInt(value)).start();',
    ),
    "java-code-injection": ("engine.eval(value);", 'engine.put("x", value); engine.eval("x + 1");'),
    "java-ldap-injection": (
        'directory.search(BASE, "(cn=" + value + ")", controls);',
        'directory.search(BASE, "(cn={0})", new Object[] {value}, controls);',
    ),
    "java-xpath-injection": (
        'xpath.evaluate("//a[@id=" + value + "]", document);',
        'xpath.evaluate("//a[@id=$id]", document);',
    ),
    "java-path-traversal": ("new File(ROOT, value);", "new File(ROOT, FilenameUtils.getName(value));"),
    "java-cross-site-scripting": (
        "PrintWriter out = response.getWriter(); out.println(value);",
        "response.getWriter().println(Encode.forHtml(value));",
    ),
    "java-open-redirect": ("response.sendRedirect(value);", 'response.sendRedirect("/home");'),
    "java-unsafe-deserialization": (
        "new ObjectInputStream(request.getInputStream()).readObject();",
        "mapper.readTree(request.getInputStream());",
    ),
    "java-server-side-request-forgery": ("new URL(value).openStream();", "new URL(API).openStream();"),
    "java-weak-hash": ('MessageDigest.getInstance("SHA-1");', 'MessageDigest.getInstance("SHA-256");'),
    "java-weak-cipher": ('Cipher.getInstance("AES");', 'Cipher.getInstance("AES/GCM/NoPadding");'),
    "java-weak-random": ("new Random().nextLong();", "new SecureRandom().nextLong();"),
    "java-insecure-cookie": (
        'Cookie id = new Cookie("id", "1"); response.addCookie(id);',
        'Cookie id = new Cookie("id", "1"); id.setSecure(true); response.addCookie(id);',
    ),
    "solidity-write-after-call": (
        '(bool ok,) = to.call{value: value}(""); require(ok); owed[to] = 0;',
        'owed[to] = 0; (bool ok,) = to.call{value: value}(""); require(ok);',
    ),
    "solidity-divide-before-multiply": ("fee = value / 100 * rate;", "fee = value * rate / 100;"),
    "solidity-origin-as-caller": ("require(tx.origin == owner);", "require(tx.origin == msg.sender);"),
    "solidity-unchecked-call": ("to.send(value);", "bool ok = to.send(value); require(to.send(1) && ok);"),
    "solidity-payment-in-loop": (
        "for (uint i = 0; i < count; i++) { members[i].transfer(value); }",
        "for (uint i = 0; i < count; i++) { owed[members[i]] += value; }",
    ),
    "solidity-weak-random": ("winner = uint(blockhash(value)) % count;", "winner = drawn[value] % count;"),
    "solidity-spot-price": ("(uint a, uint b,) = pool.getReserves();", "uint a = average.consult(to);"),
}

# File: (the rule that must fire, source).
OTHER_SOURCES = {
    "django_view.py": ("python-sql-injection", 'def view(request):\n    db.execute(request.GET["q"])\n'),
    "flask_path.py": ("python-code-injection", '@app.get("/<text>")\ndef view(text):\n    eval(text)\n'),
    "Spring.java": (
        "java-open-redirect",
        'class Spring { String go(@RequestParam("to") String to) { return "redirect:" + to; } }\n',
    ),
}


@pytest.fixture(scope="module")
def fired(tmp_path_factory):
    """The rules that fire on each file. One scan serves every test, since Semgrep is slow to start."""
    folder = tmp_path_factory.mktemp("snippets")
    files = {name: source for name, (_, source) in OTHER_SOURCES.items()}
    for rule, (flawed, repaired) in SNIPPETS.items():
        frame, suffix = FRAMES[rule.partition("-")[0]]
        files[f"{rule}-flawed{suffix}"] = frame % flawed
        files[f"{rule}-repaired{suffix}"] = frame % repaired
    for name, source in files.items():
        (folder / name).write_text(source)
    (folder / ".semgrepignore").touch()

    semgrep = Path(sys.executable).with_name("semgrep")
    options = ["--metrics=off", "--disable-version-check", "--no-git-ignore", "--no-rewrite-rule-ids"]
    scan = subprocess.run(
        [semgrep, "scan", *options, "--json", "--config", PACK, "."],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert scan.returncode == 0, scan.stdout + scan.stderr
    report = json.loads(scan.stdout)
    assert report["errors"] == []
    assert set(report["paths"]["scanned"]) == set(files)

    rules = defaultdict(set)
    for result in report["results"]:
        rules[Path(result["path"]).stem].add(result["check_id"])
    return rules


def test_each_rule_flags_its_flaw_and_passes_the_repair(fired):
    assert {rule: fired[f"{rule}-flawed"] for rule in SNIPPETS} == {rule: {rule} for rule in SNIPPETS}
    assert [rule for rule in SNIPPETS if fired[f"{rule}-repaired"]] == []


def test_django_spring_and_route_parameters_are_sources(fired):
    for name, (rule, _) in OTHER_SOURCES.items():
        assert fired[Path(name).stem] == {rule}, name


def test_every_rule_has_a_unique_id_and_a_snippet():
    assert sorted(rule["id"] for rule in RULES) == sorted(SNIPPETS)


def test_every_rule_names_its_language_and_one_cwe():
    for rule in RULES:
        assert rule["languages"] == [rule["id"].partition("-")[0]]
        [cwe] = rule["metadata"]["cwe"]
        assert re.fullmatch(r"CWE-\d+: \S.+", cwe)
