"""The built-in games. They import only public names, as a user's game would."""
