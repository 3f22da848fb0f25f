"""Live scanners: one file each. Each becomes a `<name>_scan` asset that its conditions share."""
