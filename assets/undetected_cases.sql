-- Real bugs that every detector which looked for them has missed. Mock and unfinished runs do not count.
SELECT
    matches.target, leaderboard.label_hash, matches.label_id,
    any_value(matches.case_id) AS case_id,
    any_value(matches.category) AS category,
    count(DISTINCT matches.scorecard_id) AS detectors
FROM matches JOIN leaderboard USING (scorecard_id)
WHERE leaderboard.status = 'complete' AND NOT leaderboard.is_mock
    AND matches.label_id IS NOT NULL AND matches.outcome IN ('TP', 'FN', 'partial')
GROUP BY matches.target, leaderboard.label_hash, matches.label_id
HAVING bool_and(matches.outcome = 'FN')
ORDER BY matches.target, matches.label_id
