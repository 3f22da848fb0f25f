"""Label formats: one file each, recognised by content."""
