"""The three steps that build a data set. Each is one asset and one command; files carry their results."""
