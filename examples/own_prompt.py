# %% [markdown]
# # Does a shorter prompt do as well?
# This file runs as a script, and as a notebook in any editor that reads `# %%` cells.
# `mock` is no real model. Put `local:qwen3` or `api:anthropic:NAME` in its place for a real answer.

# %%
from pathlib import Path

import vulnbench_dagster as vb

MODEL = "mock"
bench = Path("bench")

# %% Declare a condition: B3, the model alone, with other instructions.
(bench / "partitions").mkdir(parents=True, exist_ok=True)
(bench / "terse.txt").write_text("List the exploitable flaws in this code. If unsure, list nothing.")
(bench / "partitions/conditions.toml").write_text('[conditions.terse]\nbase = "B3"\nprompt = "terse.txt"\n')
workspace = vb.Workspace(bench)
print(workspace.prompt("terse")[0].messages[0].content)

# %% See the cost first, then run both on the same 20 files of the bundled app.
estimate = workspace.run(["B3", "terse"], models=[MODEL], targets=["demo"], sample=20, dry_run=True)
print(estimate.total)
results = workspace.run(["B3", "terse"], models=[MODEL], targets=["demo"], sample=20)
print(results)

# %% A paired test, and the same figures from SQL.
comparison = workspace.compare("B3", "terse")
print(comparison)
print(workspace.sql("SELECT condition, score, tp, fp, cost_usd FROM leaderboard"))
