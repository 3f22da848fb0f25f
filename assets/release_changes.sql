-- Each model release beside the one measured before it, on the same target, condition, settings, labels
-- and policy. A line of models is a spec without its numbers: claude-sonnet-4-6 follows claude-sonnet-4-5,
-- and new weights follow the old ones of the same name.
WITH releases AS (
    SELECT
        *,
        trim(regexp_replace(model, '[-_.]?[0-9]+([-_.][0-9]+)*($|[-_.:])', '\2', 'g'), '-_.:') AS line,
        min(evaluated_at) OVER (PARTITION BY model_identity) AS first_measured
    FROM scorecards
    WHERE model_identity IS NOT NULL AND status = 'complete' AND NOT is_sample AND repeat = 1
    QUALIFY row_number() OVER (
        PARTITION BY target, condition, variant, label_hash, policy, model_identity
        ORDER BY evaluated_at DESC, scored_at DESC
    ) = 1
)
SELECT
    target, condition, variant, policy, line, model, model_identity, first_measured, headline, score,
    lag(model_identity) OVER earlier AS previous_identity,
    score - lag(score) OVER earlier AS score_change,
    tp - lag(tp) OVER earlier AS tp_change,
    fp - lag(fp) OVER earlier AS fp_change,
    cost_usd - lag(cost_usd) OVER earlier AS cost_change
FROM releases
WINDOW earlier AS (PARTITION BY target, condition, variant, label_hash, policy, line ORDER BY first_measured)
QUALIFY previous_identity IS NOT NULL
ORDER BY target, condition, line, first_measured
