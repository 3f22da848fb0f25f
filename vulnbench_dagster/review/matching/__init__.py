"""People say whether a finding reports a true one, and a judge is measured against them."""
