"""The names of assets and jobs."""

import re

import dagster as dg

CORPUS = dg.AssetKey("corpus")
GROUND_TRUTH = dg.AssetKey("ground_truth")
IMPORTED_FINDINGS = dg.AssetKey(["imported", "findings"])
IMPORTED_SCORECARD = dg.AssetKey(["imported", "scorecard"])
PROOFS = dg.AssetKey("proofs")
RESCORED = dg.AssetKey("rescored")
WAREHOUSE = dg.AssetKey("warehouse")
STANDINGS = dg.AssetKey("standings")
REPORT = dg.AssetKey("report")
TARGET_JOB = "scanner_cells"
MODEL_JOB = "model_cells"
FILL_TARGET, FILL_MODEL = "fill_target", "fill_model"
DATASET = "dataset"


def scan_key(scanner: str) -> dg.AssetKey:
    return dg.AssetKey(f"{scanner}_scan")


def findings_key(condition: str) -> dg.AssetKey:
    return dg.AssetKey(["findings", plain_name(condition)])


def scorecard_key(condition: str) -> dg.AssetKey:
    return dg.AssetKey(["scorecard", plain_name(condition)])


def plain_name(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)
