"""Labels, and how findings fared against them."""

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, Scorecard
from vulnbench_dagster.core.standings import Standing
from vulnbench_dagster.store.relations import CELL_COLUMNS
from vulnbench_dagster.store.schema import Column, Relation, columns_of

METRIC_COLUMNS = (
    Column("score", "DOUBLE", "The value of the headline metric."),
    Column("score_low", "DOUBLE", "Lower end of its 95% interval. intervals has those of the other metrics."),
    Column("score_high", "DOUBLE", "Upper end of its 95% interval."),
    Column("tp", "BIGINT", "True positives. Null without a result."),
    Column("fp", "BIGINT", "False positives."),
    Column("fn", "BIGINT", "False negatives."),
    Column("tn", "BIGINT", "True negatives."),
    Column("precision", "DOUBLE", "Share of counted alarms that are real."),
    Column("recall", "DOUBLE", "Share of real bugs found."),
    Column("f1", "DOUBLE", "Harmonic mean of precision and recall."),
    Column("f2", "DOUBLE", "Like f1, with recall weighing more."),
    Column("fpr", "DOUBLE", "False-positive rate."),
    Column("youden_j", "DOUBLE", "Recall less the false-positive rate, on pooled counts."),
    Column("mcc", "DOUBLE", "Matthews correlation."),
    Column("owasp_score", "DOUBLE", "Unweighted mean of youden_j over categories. OWASP suites only."),
    Column("fp_per_case", "DOUBLE", "False alarms for each case."),
    Column("fp_per_tp", "DOUBLE", "False alarms for each real bug found."),
    Column("findings_other_class", "BIGINT", "Alarms at a labelled place that name another class of bug."),
    Column("labels_proven", "BIGINT", "Labels in scope whose proof holds. Null where none has a proof."),
    Column("judge_agreement", "DOUBLE", "Share of the judge's ballots on which all votes agree."),
    Column("judge_cost_usd", "DOUBLE", "What the judge's calls cost. It is no part of cost_usd."),
)
_NOT_REPEATED = (
    "evaluation_id",
    "target",
    "model",
    "condition",
    "status",
    "error",
    "notes",
    "scope",
    "trace",
)

SCORECARDS = Relation(
    "scorecards",
    "An evaluation under one policy and one version of the labels; all history.",
    (
        *CELL_COLUMNS,
        *METRIC_COLUMNS,
        *columns_of(Scorecard, without=("evaluation_id",)),
        *columns_of(Evaluation, without=_NOT_REPEATED),
    ),
)
RATIO_COLUMNS = tuple(
    each.name for each in METRIC_COLUMNS if each.type == "DOUBLE" and "usd" not in each.name
)
LEADERBOARD = Relation(
    "leaderboard",
    "The scorecard that stands for each cell and variant. Of repeats, the score, the other ratios and the "
    "coverage are means, and the rest is the first's.",
    (
        *SCORECARDS.columns,
        Column("repeats", "BIGINT", "How many repeats the score is the mean of. One that failed scores 0."),
        Column("rerun_error", "VARCHAR", "Why a later run went wrong. This result stands in its place."),
        Column("stale", "BOOLEAN", "True when the labels or the source have changed since it was scored."),
        Column("stale_reason", "VARCHAR", "What has changed."),
    ),
)
STANDINGS = Relation(
    "standings",
    "The rows of `vulnbench leaderboard`. `vulnbench sql` ranks afresh; another client sees the last look.",
    columns_of(Standing),
)
MATCHES = Relation(
    "matches",
    "Why a label or a finding counted as it did.",
    (*CELL_COLUMNS, *columns_of(Scorecard, "scorecard_id", "policy"), *columns_of(Match)),
)
LABELS = Relation(
    "labels",
    "A label, in each version of a target's ground truth.",
    (
        *columns_of(Evaluation, "target"),
        Column("label_hash", "VARCHAR", "Version of the labels; joins scorecards."),
        Column("model_labelled", "BOOLEAN", "True when a model wrote or mapped these labels."),
        Column("partial", "BOOLEAN", "True when real bugs may lack a label."),
        *columns_of(Label),
    ),
)
