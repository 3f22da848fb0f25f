"""Made-up audit data sets, and judges that follow a script."""

import json
import re


def project(project_id, severities=("high",), codebases=()):
    """Its findings have the titles `bug 1`, `bug 2` and so on."""
    return {
        "project_id": project_id,
        "name": project_id.title(),
        "codebases": [{"repo_url": url, "commit": commit} for url, commit in codebases],
        "vulnerabilities": [
            {
                "finding_id": f"F-{n:02}",
                "severity": severity,
                "title": f"bug {n}",
                "description": "Its cause.",
            }
            for n, severity in enumerate(severities, 1)
        ],
    }


def read_question(text):
    """The truth and the numbered findings of a question to the judge."""
    parts = dict(re.findall(r"<<<(\w+) \w+\n(.*?)\n\1 \w+>>>", text, re.DOTALL))
    return json.loads(parts["TRUTH"]), json.loads(parts["FINDINGS"])


def answer(findings, match="none", title=None):
    """A vote for the first finding with this title; `none` when no such finding is shown."""
    number = next((finding["number"] for finding in findings if finding.get("title") == title), None)
    return {"explanation": "scripted", "match": match if number else "none", "finding": number or 1}


def same_title(truth, findings, iteration=1):
    """The perfect judge, for findings that carry the title of their truth."""
    return answer(findings, "full", truth["title"])


def mutated(value, dice):
    """A JSON value with one part, somewhere in it, replaced by something odd."""
    if not isinstance(value, dict | list) or not value or dice.random() < 0.15:
        return dice.choice([None, 0, -1.5, 1e400, True, "", "x", [], [None], {}, {"a": []}])
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = mutated(value[key], dice)
    return copy
