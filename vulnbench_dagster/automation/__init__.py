"""Keeps the declared matrix filled. These functions decide; the sensor and `vulnbench backfill` launch."""
