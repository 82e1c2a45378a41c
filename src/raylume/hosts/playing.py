"""`play`, for a game that is a program of its own."""

from raylume import checks
from raylume.games.game import Game
from raylume.games.session import Session


def play(game: Game, *, size: tuple[int, int] = (1280, 720), seed: int | None = None) -> None:
    """Play a game in a window of this size, as `raylume play` does, until the player quits.

    With a `seed`, its chance is the same each time.
    """
    from raylume.hosts import window  # Importing pygame takes a while.

    checks.instance(game, "game", Game)
    size = checks.picture_size(size)
    seed = None if seed is None else checks.whole(seed, "seed", 0, 2**31)
    window.run(Session(game, window.LARGEST_PICTURE, seed=seed), game.title, size)
