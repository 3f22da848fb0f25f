"""Names and strings that say "safe" or "unsafe" are hidden, and the code means the same."""

import re
import subprocess
import sys

import pytest

from tests.analysis.blinding.test_view import blind, everything, shown


@pytest.mark.parametrize(
    ("path", "code", "word"),
    [
        ("A.java", 'class A { String bar = "alsosafe"; }', "safe"),
        (
            "A.java",
            'class A { void f() { b.append(" SafeStuff"); l.add("safe"); l.add("moresafe"); } }',
            "safe",
        ),
        ("A.java", 'class A { String a = "quitesafeindeed", b = "a harmless_input"; }', "safe|harmless"),
        (
            "A.java",
            "class A { void goodSink(String taintedData) { bad(); } void bad() {} }",
            "good|bad|taint",
        ),
        ("A.java", 'class A { String m = "with the secure flag set"; Random secureSource; }', "secure"),
        (
            "a.py",
            "def secure_login(name):\n    safe_name = f'SafeToby{name}'\n    return safe_name\n",
            "safe|secure",
        ),
        ("a.py", "copy += 'SomeOKString'\n", "OK"),
        ("a.js", "function safeQuery(a) { const evilInput = a }", "safe|evil"),
        ("a.php", "<?php $safe_id = intval($id);", "safe"),
        ("safe_views.py", "", "safe"),
    ],
)
def test_a_verdict_is_hidden_however_it_is_built(tmp_path, path, code, word):
    assert not re.search(word, everything(blind(tmp_path, {path: code})), re.IGNORECASE)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("A.java", 'class A { void f() { c.setSecure(true); p("java.security.SecureRandom failed"); } }'),
        ("A.java", 'class A { @Override boolean safeToRun() { h("Set-Cookie", "a=1; Secure"); } }'),
        (
            "a.py",
            "def f(secure):\n    r.set_cookie('a', secure=secure)\n    return yaml.safe_load(mark_safe(a))\n",
        ),
        ("a.py", "YAML(typ='safe')\nquote(a, safe='')\nSESSION_COOKIE_SECURE = app.config['X_SECURE']\n"),
        (
            "a.py",
            "render_template_string('<p>{{ a|safe }}</p>', \"script-src 'unsafe-inline'\", 'Bad input')\n",
        ),
        ("a.py", "import lib\ndef safe_path(a):\n    return lib.safe_path(a)\n"),
        ("a.py", "digest, colour = '5fec0b8bad8a5c8d', '#bad123'\n"),
        ("a.html", "<p>{{ a | safe }} {% if safe_mode %}b{% endif %}</p>"),
        ("a.js", "const secure = true; res.cookie('a', 1, { secure }); open({ mode: 'safe' })"),
        (
            "A.sol",
            "library SafeMath { function safeAdd() {} } contract A { function f() { (bool ok,) = g(); } }",
        ),
    ],
)
def test_what_a_library_reads_stays_byte_for_byte(tmp_path, path, code):
    assert shown(blind(tmp_path, {path: code}), path) == code


def test_a_test_of_a_hidden_string_takes_the_same_branch(tmp_path):
    code = """bar, other = "This should never happen", "moresafe"
print('should' in bar, 'should' not in "This_should_always_happen", other.endswith("safe"), other == "safe")
"""
    view = blind(tmp_path / "real", {"main.py": code})
    view.copy_to(tmp_path / "copy")
    assert not re.search("never|always|safe", everything(view))
    printed = subprocess.check_output([sys.executable, "-S", tmp_path / "copy/main.py"], text=True)
    assert printed == "True False True False\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.properties", "# weak on purpose\nhash=MD5\n"),
        ("a.yml", "hash: MD5 # weak on purpose\nurl: 'a#b'\n"),
        ("a.xml", "<!-- weak on purpose -->\n<hash>MD5</hash>\n"),
        ("Dockerfile", "# weak on purpose\nENV HASH=MD5\n"),
    ],
)
def test_configuration_loses_its_comments_and_keeps_its_lines(tmp_path, path, text):
    expected = re.sub(r"(#|<!--) weak on purpose( -->)?", "", text)
    assert shown(blind(tmp_path, {path: text}), path).replace(" \n", "\n") == expected.replace(" \n", "\n")
