"""Small made-up pages in each platform's layout, and a loopback server for them."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

AUDITED, OTHER, FIXED = "a" * 40, "b" * 40, "f" * 40
OWNER = "https://github.com/example"


def code4rena_index(*contests):
    entries = [
        {
            "alt_url": None,
            "date": reported,
            "slug": slug,
            "title": title,
            "contest_data": {"start_time": f"{held}T20:00:00+00:00"},
        }
        for slug, title, held, reported in contests
    ]
    return streamed(entries)


def streamed(entries):
    data = json.dumps(entries, separators=(",", ":"))
    chunks = (data[:50], data[50:])  # the site cuts its data anywhere
    return "".join(f"<script>self.__next_f.push({json.dumps([1, chunk])})</script>" for chunk in chunks)


CODE4RENA_REPORT = f"""<div class="report-contents">
<h1>Summary</h1><p>1 received a risk rating in the category of HIGH severity.</p>
<h1>Scope</h1><p>The code is <a href="{OWNER}/2025-03-kiln">here</a>.</p>
<h1>High Risk Findings (1)</h1>
<h2><a href="#h">[H-01] Anyone can call <code>drain</code></a></h2>
<p>No <a href="{OWNER}/2025-03-kiln/blob/{OTHER}/Kiln.sol">check</a> on the caller.</p>
<h2>Impact</h2><pre>funds = 0;</pre>
<h1>Medium Risk Findings (1)</h1>
<h2>[M-01] Fees round down</h2>
<p><a href="{OWNER}/2025-03-kiln/blob/{AUDITED}/A.sol">A</a> and
<a href="{OWNER}/2025-03-kiln/blob/{AUDITED}/B.sol">B</a> use
<a href="{OWNER}/library/blob/{OTHER}/C.sol">C</a>.</p>
<h1>Low Risk and Non-Critical Issues</h1>
<h2>[01] No event</h2><p>None is emitted.</p><h2>[N-01] Typo</h2><p>In a name.</p>
<h1>Mitigation Review</h1><h2>[M-01] Unmitigated</h2>
<p>{f'<a href="{OWNER}/2025-03-kiln/blob/{FIXED}/A.sol">fix</a>' * 3}</p>
</div>"""

CODE4RENA_MARKDOWN = f"""---
slug: "2024-12-kiln"
date: "2025-02-07"
title: "Kiln: Vaults"
---

# Overview
The audit took place between December 20 - January 8, 2025.

# Summary
1 received a risk rating in the category of HIGH severity.

# Scope
The code is [here]({OWNER}/2024-12-kiln).

# High Risk Findings (1)
## [[H-01] Anyone can call `drain`](https://example.org/1)
No [check]({OWNER}/2024-12-kiln/blob/{AUDITED}/Kiln.sol) on the caller.
<details>

```sh
# Medium Risk Findings (9)
```

# Medium Risk Findings (1)
## [[M-01] Fees round down](https://example.org/2)
By one wei.
## [M-02]
Added late.
"""

CANTINA_INDEX = streamed(
    [
        {"id": key, "client": {}, "timeline": {"start": day}, "title": name, "kind": kind}
        for key, name, day, kind in [
            ("c1", "Loom Pool", "02 May 2025", "public_competition"),
            ("c2", "Paper Only", "03 May 2025", "cantina_managed"),
        ]
    ]
)
_CANTINA_HEAD = f"""<meta name="description" content="A review of {OWNER}/loom on commit hash {AUDITED}.">
<dl><div><dt>Repositories</dt><dd><a href="{OWNER}/loom">loom</a></dd></div></dl>
<section><h2>Findings</h2>
<p>Critical Risk</p><p>1 findings</p><p>1 fixed</p><p>0 acknowledged</p>
<p>Gas Optimizations</p><p>1 findings</p><p>0 fixed</p><p>1 acknowledged</p>"""
CANTINA_PAPER_ONLY = _CANTINA_HEAD + "</section>"
CANTINA_REPORT = f"""{_CANTINA_HEAD}
<section><div><h3>Critical Risk<span>1 finding</span></h3></div><ol><li><section><h4>Stale price</h4>
<div class="markdown-body"><h3>Low water</h3><h4>Step 1</h4><p>The feed is old.</p></div></section></li></ol>
</section>
<section><div><h3>Gas Optimizations<span>1 finding</span></h3></div><ol><li><section><h4>Cache it</h4>
<div class="markdown-body"><p>Read once.</p></div></section></li></ol></section></section>"""

SHERLOCK_FILE = "2025.21.04 - Final - Mill #2 Audit Report.pdf"
SHERLOCK_TEXT = f"""Final Commit: {FIXED[:7]}
Repository: example/mill
Audited Commit: {AUDITED}
Final Commit: {FIXED}
Repository: example/wheel
Final Commit: {FIXED}
Issues Found
Medium High
1 1
Issue H-1: Shares can be in-
flated by a gift
Source: the judging repository
The first depositor wins. See also Issue M-1: below.
Discussion
Fixed in a later commit.
Issue M-1: No deadline
A swap can wait for ever."""


def sherlock_index(*names, total=None):
    tree = {"items": [{"name": name} for name in names], "totalCount": total or len(names)}
    data = json.dumps({"payload": {"tree": tree}}, separators=(",", ":"))
    return f'<script type="application/json">{data}</script>'


def pdf(text):
    def names(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    writer = PdfWriter()
    page = writer.add_blank_page(600, 800)
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    page[NameObject("/Resources")] = names(Font=names(F=font))
    lines = "".join(f"({line}) Tj 0 -14 Td " for line in text.split("\n"))
    content = StreamObject()
    content.set_data(f"BT /F 10 Tf 20 780 Td {lines}ET".encode())
    page.replace_contents(content)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def pages():
    return {
        "/reports": code4rena_index(
            ("2025-03-kiln", "Kiln: Vaults", "2025-03-10", "2025-5-7"),
            ("2021-01-old", "Old", "2021-01-04", "2021-02-01"),
        ),
        "/reports/2025-03-kiln": CODE4RENA_REPORT,
        "/portfolio": CANTINA_INDEX,
        "/portfolio/c1": CANTINA_REPORT,
        "/portfolio/c2": CANTINA_PAPER_ONLY,
        "/tree/audits": sherlock_index(SHERLOCK_FILE, "Undated.pdf", ".gitkeep"),
        f"/raw/audits/{SHERLOCK_FILE}": pdf(SHERLOCK_TEXT),
    }


@contextmanager
def serve():
    """`site.failures[path]` lists the HTTP statuses to give before the page."""
    site = SimpleNamespace(pages=pages(), failures={}, requests=[], retry_after="0")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(path := unquote(self.path))
            page = site.pages.get(path)
            self.send_response(
                site.failures[path].pop(0) if site.failures.get(path) else 200 if page else 404
            )
            self.send_header("Retry-After", site.retry_after)
            self.end_headers()
            self.wfile.write(page.encode() if isinstance(page, str) else page or b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        paths = {"code4rena": "/reports", "cantina": "/portfolio", "sherlock": "/tree/audits"}
        site.sites = {name: site.url + path for name, path in paths.items()}
        try:
            yield site
        finally:
            server.shutdown()
