"""A hit becomes a surface, and a surface meets light."""
