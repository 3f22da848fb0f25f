"""Fills the relation `leaderboard`: one row for each cell and variant, from the scorecards that stand."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import duckdb

from vulnbench_dagster.store.relations.scores import RATIO_COLUMNS
from vulnbench_dagster.store.standing import ANSWERED, ASKED, Setup, alike, standing_and_rerun

_CHANGED_CELLS = """
    CREATE TEMP TABLE changed AS
    WITH id AS (SELECT unnest(from_json(?, '["VARCHAR"]')) AS id)
    SELECT DISTINCT target, model, condition FROM scorecards
    WHERE scorecard_id IN (FROM id) OR evaluation_id IN (FROM id)
"""
_IN_CHANGED = """EXISTS (
    FROM changed WHERE changed.target = card.target AND changed.condition = card.condition
        AND changed.model IS NOT DISTINCT FROM card.model
)"""
_NEWEST_SCORECARDS = f"""
    SELECT scorecard_id, card.target, card.model, card.condition, card.variant, card.repeat,
        card.evaluated_at, card.inputs_hash, made.status, made.error, tp IS NOT NULL AS has_score,
        made.status IN ('complete', 'incomplete') AS has_result,
        {", ".join(f"card.{name}" for name in (*ASKED, *ANSWERED))}
    FROM scorecards card JOIN evaluations made USING (evaluation_id) WHERE {_IN_CHANGED}
    QUALIFY row_number() OVER (PARTITION BY evaluation_id ORDER BY scored_at DESC) = 1
    ORDER BY card.evaluated_at
"""
# A repeat that failed found nothing: it scores 0, and has no other ratio.
_OF_NOTHING = ("score", "score_low", "score_high", "recall", "f1", "f2", "owasp_score", "coverage")
_MEANS = {
    name: f"avg(coalesce({name}, if(status = 'failed', 0, NULL)))" if name in _OF_NOTHING else f"avg({name})"
    for name in (*RATIO_COLUMNS, "coverage")
}
_FILL = f"""
    INSERT INTO leaderboard BY NAME
    WITH member AS (
        SELECT unnest(from_json(?, '[{{"row_id": "VARCHAR", "scorecard_id": "VARCHAR",
            "stale_reason": "VARCHAR", "rerun_error": "VARCHAR"}}]'), recursive := true)
    ), mean AS (
        SELECT row_id AS scorecard_id, count(*) AS repeats, max(rerun_error) AS rerun_error,
            max(stale_reason) AS stale_reason, count(stale_reason) > 0 AS stale,
            {", ".join(f'{mean} AS "{name}"' for name, mean in _MEANS.items())}
        FROM member JOIN scorecards USING (scorecard_id) GROUP BY row_id
    )
    SELECT card.* REPLACE (
        {", ".join(f'if(card."{name}" IS NULL, NULL, mean."{name}") AS "{name}"' for name in _MEANS)}
    ), repeats, rerun_error, stale, stale_reason
    FROM scorecards card JOIN mean USING (scorecard_id) ORDER BY target, condition, model
"""
VERSION = _NEWEST_SCORECARDS + _FILL


def fill_leaderboard(
    database: duckdb.DuckDBPyConnection, changed: set[str], stale: Mapping[str, str]
) -> None:
    """Works out afresh the rows of each cell that has an evaluation or scorecard whose id is in `changed`."""
    database.execute(_CHANGED_CELLS, [json.dumps(list(changed))])
    cursor = database.execute(_NEWEST_SCORECARDS)
    names = [column[0] for column in cursor.description]
    cards = [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in cursor.fetchall()]
    database.execute(f"DELETE FROM leaderboard card WHERE {_IN_CHANGED}")
    database.execute(_FILL, [json.dumps(list(_members(cards, stale)))])
    database.execute("DROP TABLE changed")


def _members(cards: list[Any], stale: Mapping[str, str]) -> Iterator[dict[str, str | None]]:
    """Each repeat that counts, with the scorecard whose row it goes into: the first that has a score."""
    cells = defaultdict(list)
    for card, rerun in standing_and_rerun(cards, lambda each: (*_cell(each), each.repeat)):
        card.rerun_error = rerun and rerun.error
        cells[_cell(card)].append(card)
    for cell in cells.values():
        repeats = alike(cell, _setup)
        first = min(repeats, key=lambda each: (not each.has_score, each.repeat))
        for each in repeats:
            yield {
                "row_id": first.scorecard_id,
                "scorecard_id": each.scorecard_id,
                "stale_reason": stale.get(each.scorecard_id),
                "rerun_error": each.rerun_error,
            }


def _cell(card: Any) -> tuple[str | None, ...]:
    return card.target, card.model, card.condition, card.variant


def _setup(card: Any) -> Setup:
    return Setup.of(vars(card), has_score=card.has_score)
