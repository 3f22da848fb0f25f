-- What each real bug cost to find, in dollars and in false alarms. Complete runs of whole targets only.
SELECT
    target, condition, model, variant, is_mock, tp, fp, cost_usd,
    cost_usd / nullif(tp, 0) AS usd_per_tp,
    fp / nullif(tp, 0) AS fp_per_tp
FROM leaderboard
WHERE status = 'complete' AND NOT is_sample
ORDER BY target, usd_per_tp NULLS LAST
