"""A generated suite in the form of the OWASP Benchmark, with files as long as its own (about 4 kB)."""

from pathlib import Path
from string import Template

_CATEGORIES = (("sqli", 89, "statement.executeQuery"), ("cmdi", 78, "Runtime.getRuntime().exec"))
_SERVLET = Template("""/**
$header */
package org.example.suite;

import javax.servlet.annotation.WebServlet;
import javax.servlet.http.*;

@WebServlet(value = "/$category-00/$case")
public class $case extends HttpServlet {
    @Override
    public void doPost(HttpServletRequest request, HttpServletResponse response) throws Exception {
        response.setContentType("text/html;charset=UTF-8");
        String value0 = request.getParameter("$case");
$steps        $sink($argument);
    }
}
""")
_STEP = Template("""        String value$next = value$step; // pass it on
        if (value$step != null && value$step.length() > $number) {
            value$next = java.net.URLDecoder.decode(value$step, "UTF-8");
        }
""")
_STEPS = 16


def write_servlets(folder: Path, size: int) -> list[str | Path]:
    """Returns the flags that name the suite to `vulnbench run`."""
    source, labels = folder / "source", folder / "expected.csv"
    source.mkdir(parents=True)
    rows = ["# test name, category, real vulnerability, cwe"]
    for number in range(1, size + 1):
        case, is_real = f"BenchmarkTest{number:05}", number % 2 == 1
        category, cwe, sink = _CATEGORIES[number // 2 % 2]
        text = _SERVLET.substitute(
            header=" * This line stands for one of a licence, which each case of a real suite opens with.\n"
            * 9,
            steps="".join(
                _STEP.substitute(step=step, next=step + 1, number=number) for step in range(_STEPS)
            ),
            argument=f"value{_STEPS}" if is_real else '"fixed"',
            case=case,
            category=category,
            sink=sink,
        )
        (source / f"{case}.java").write_text(text, encoding="utf-8")
        rows.append(f"{case},{category},{str(is_real).lower()},{cwe}")
    labels.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return ["--source", source, "--ground-truth", labels]
