"""What a workspace declares in `partitions/`, and edits to those files."""
