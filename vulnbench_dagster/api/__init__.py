"""One module a use case. Each returns values and prints nothing; `workspace` makes them methods."""
