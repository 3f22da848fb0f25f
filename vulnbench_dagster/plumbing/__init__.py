"""What any program needs: files, tables, keys, and the running of other programs."""
