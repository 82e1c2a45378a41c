"""Places where pictures go and input comes from."""
