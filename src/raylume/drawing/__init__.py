"""What the three engines share: the view, the texture atlas and their common interface."""
