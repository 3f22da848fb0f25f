"""Steps that several conditions share."""
