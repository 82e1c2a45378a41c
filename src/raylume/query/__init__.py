"""Trees over a world, and the rays that walk them."""
