"""A scene as a game's rules edit it and ask it, under the names that Python uses.

All that rules can change is kept in the game's state. So a reset puts the scene back, a game
replays, and many games take turns to be drawn from one world.
"""
