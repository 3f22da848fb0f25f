"""A model decides which findings report which true ones, by the method of AuditAgent."""
