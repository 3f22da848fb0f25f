"""Sets findings against labels. Each family of labels has its own rules, in `families`."""
