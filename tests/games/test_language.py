"""What a user may write in a game's rules, and what is said of the rest."""

import math
import re
import textwrap
from typing import Annotated

import numpy as np
import pytest
from support import WasmRunner, raylume

import raylume as rl
from raylume import RaylumeError
from raylume.games import Controls, Game, GameState
from raylume.games.game import Rules
from raylume.games.hud import Screen
from raylume.games.linked import LinkedRules, advance, draw_hud, restart, state_at
from raylume.hosts.catalogue import find_game
from raylume.rendering.engines import OwnWorld
from raylume.simd import Array, Packed, Record, Vec3, array, kernel
from raylume.simd.fingerprint import fingerprint
from raylume.simd.machine import this_machine
from raylume.simd.wasm import to_wasm

GAME = """\
import math, random as chance, time
import numpy as np
import raylume as rl
from raylume.games import *
from raylume.simd import Record, Vec3, Vec3d, array, fail, fill, inline

SPEED, TABLE, LEVELS, START = 2.5, np.arange(4), {{"easy": 1}}, Vec3(1, 2, 3)

class Monster(Record):
    position: Vec3d
    health: int = 5
    y: float

class State(GameState):
    ball: Vec3 = Vec3(0, 6, 0)
    lives: int = 3
    speed: float = 1.5
    is_on: bool
    boss: Monster
    monsters: array(Monster, 4)
    points: array(Vec3, 3)
    three: array(float, 3) = (1, 2, 3)
    grid: array(bool, 2, 2)
    out: array(float, 40, 32)

{helpers}
def reset(state): pass
def pose(state, world, camera): pass

def step(state, controls, dt):
{step}

def hud(state, screen):
{hud}

game = Game("test", rl.Scene([rl.Sphere((0, 0, 0), 1)]), State, reset, step, pose, hud)
"""


@kernel
def play_once(rules, states, controls, screen):
    state = state_at(rules, states, 0)
    restart(rules, state, 1, 0)
    advance(rules, state, controls)
    draw_hud(rules, state, screen)


class Trial:
    def __init__(self, path, step="pass", hud="pass", helpers=""):
        bodies = [textwrap.indent(textwrap.dedent(text).strip(), "    ") for text in (step, hud)]
        helpers = textwrap.dedent(helpers)
        path.write_text(GAME.format(step=bodies[0], hud=bodies[1], helpers=helpers))
        game, self.screen = find_game(str(path)), Screen.of(width=320, height=240, scale=1)
        world = OwnWorld(game.scene, "raster").live.packed
        self.rules = LinkedRules.of(Rules.of(game), world, self.screen)
        self.states = self.rules.new_states(1)
        self.arguments = Packed(self.rules), self.states, Controls.zeros(), self.screen

    def play(self):
        with self.rules.naming_faults():
            play_once(*self.arguments)
        return self.states[0]


@pytest.fixture
def trial(tmp_path):
    return lambda *args, **parts: Trial(tmp_path / "game.py", *args, **parts)


def test_defaults_are_obeyed_however_a_record_is_nested():
    class Imp(Record):
        health: int = 5
        color: int = "red"

    class Cave(Record):
        imps: Annotated[Array, Imp.dtype, 2]

    class State(GameState):
        caves: array(Cave, 2, 3)
        boss: Imp = Imp.of(health=50)
        spots: array(Vec3, 2) = (Vec3(1, 2, 3), Vec3(4, 5, 6))
        is_on: bool = True

    state = State.of(score=7)
    assert (state["caves"]["imps"]["health"] == 5).all()
    assert state["boss"].tolist() == (50, 0xFF0000)
    assert state["spots"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert (state["is_on"], state["score"]) == (True, 7)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("lives: int = 2.5", "the default of State.lives"),
        ("lives: int = '3'", "the default of State.lives"),
        ("name: str", "State.name: a field is an int, .* not str"),
        ("scores: list[int]", r"State.scores: .*array\(int, 8\)"),
        ("scores: array(int)", "an array needs a length"),
    ],
)
def test_a_field_that_cannot_be_is_named(field, message):
    with pytest.raises(RaylumeError, match=message):
        exec(f"class State(GameState):\n    {field}")


EVERYDAY = """
state.ball.y = 3
state.ball.y += SPEED if state.lives else 0
state.boss.position.x -= 2
state.boss.y = 8
state.points[1].z = 4
for monster in state.monsters:
    monster.position.z += monster.health
fresh = START * 2
fresh.x += 7 if state.lives else 0
state.points[2] = fresh
state.is_on = 256
fill(state.grid.flat, True)
state.grid[1, 0] = not state.is_on
for number, value in enumerate(state.three):
    state.three[number] = value * min(4, SPEED, 7) + max(abs(-1), 0)
if left := hurt(state.monsters[2], by=3):
    state.lives = left + hurt(state.boss) + SIZES[state.lives - 2]
state.speed = -7.5 % 2 + 7.5 // 2 + 9**SPEED + round(math.pi, 2)
"""
HELPERS = """
SIZES, SHADES = [10, 20], ("navy", "#102030")

def hurt(monster, by=1):
    monster.health -= by
    return monster.health

def bar(screen, shade):
    box(screen, 0, 0, 5, 5, shade)
"""
COLORS = """
box(screen, 0, 0, 5, 5, "red" if state.is_on else GOLD)
write(screen, "red", 0, 0, Pen("lime", 1, CENTERED))
label, shade = "teal", "teal"
write(screen, label, 0, 0, Pen(0, 1, CENTERED))
bar(screen, shade)
fade(screen, 0, 0, 5, 5, color=SHADES[state.is_on], opacity=1)
"""


def test_everyday_python_means_what_it_does_in_python(trial):
    game = trial(EVERYDAY, COLORS, HELPERS)
    state = game.play()
    assert state["ball"].tolist() == [0, 5.5, 0]
    assert (state["boss"]["position"][0], state["boss"]["y"]) == (-2, 8)
    assert state["points"].tolist() == [[0, 0, 0], [0, 0, 4], [9, 4, 6]]
    assert (state["monsters"]["position"][:, 2] == 5).all()
    assert state["grid"].tolist() == [[True, True], [False, True]]
    assert state["three"].tolist() == [3.5, 6, 8.5]
    assert (state["is_on"], state["lives"]) == (True, 2 + 4 + 20)
    assert state["speed"] == pytest.approx(0.5 + 3 + 243 + 3.14, abs=1e-12)
    colors = game.screen["marks"]["color"][: game.screen["mark_count"]] & 0xFFFFFF
    assert colors.tolist() == [0xFF0000, 0x00FF00, 0, 0x008080, 0x102030]


SUMS = (
    *[f"math.{name}(x)" for name in "sin cos tan atan tanh exp floor ceil trunc fabs".split()],
    *[f"math.{name}(x)" for name in "radians degrees isnan isinf isfinite".split()],
    *[f"math.{name}(x, -1.7)" for name in "atan2 hypot copysign fmod remainder".split()],
    *[f"math.{name}(abs(x) + 1e-9)" for name in "sqrt log log2 log10".split()],
    *("math.asin(x / 100)", "math.acos(x / 100)", "math.pow(abs(x), 1.3)", "math.log(8, 2)"),
    *("x % -1.3", "x // 0.7", "round(x)", "math.atan2(0, x)"),
)
ARGUMENTS = 0, 1, -1, 100, -100, math.pi, *np.random.default_rng(1).normal(0, 9, 34).tolist()


@pytest.mark.thorough
def test_math_agrees_with_python_and_gives_the_same_bits_in_a_page(trial):
    lines = [f"    state.out[row, {column}] = {text}" for column, text in enumerate(SUMS)]
    step = "\n".join(["for row, x in enumerate(XS):", *lines])
    game = trial(step, helpers=f"XS = np.array({ARGUMENTS})")
    found = game.play()["out"].copy()
    expected = [[eval(text, {"math": math, "x": x}) for text in SUMS] for x in ARGUMENTS]
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-13, atol=1e-13)
    game.states[...] = 0
    page = WasmRunner(to_wasm({"play": (play_once, list(game.arguments))}))
    assert page.call("play") == 0
    assert page.array(game.states)[0]["out"].tobytes() == found.tobytes()


def test_a_changed_number_or_comment_compiles_nothing(trial, caplog):
    step = "state.lives, state.speed = {}, {}\nstate.ball = START * SPEED + Vec3({}, 0, 0)"
    trial(step.format(0, 0.5, 0)).play()
    caplog.clear()
    state = trial(step.format(7, -2.0, 1), helpers="\n# more\nSPEED = 4.0\n").play()
    assert (state["lives"], state["speed"], state["ball"].tolist()) == (7, -2, [5, 8, 12])
    assert "compiling" not in caplog.text


def test_a_routine_of_the_library_is_the_same_code_in_every_game(trial):
    first = trial(hud="box(screen, 0, 0, 5, 5, RED)").rules.code.objects(this_machine())
    second = trial("state.lives = 1", "box(screen, 1, 1, 2, 2, RED)").rules.code
    assert first[1:]
    assert second.objects(this_machine())[1:] == first[1:]


@pytest.mark.thorough
def test_the_kit_is_the_same_code_for_scenes_of_any_size():
    def step(state, scene, controls, dt):
        scene["ball"].position = state.time, 0, 0
        scene.set_fog("navy", 1, 6)

    def idle(state, scene, camera=None): ...

    def code_for(count):
        scene = rl.Scene([rl.Sphere((n, 0, 0), 1, name="ball") for n in range(count)])
        game = Game("test", scene, GameState, lambda state, scene: None, step, idle)
        world = OwnWorld(game.scene, "raster").live.packed
        return LinkedRules.of(Rules.of(game), world).code

    few, many = code_for(1), code_for(5)
    assert fingerprint(list(few.entries.items())) == fingerprint(list(many.entries.items()))
    assert len(few.objects(this_machine())) > 2


def message_of(game, path):
    """The error's first line, once it is seen to name and quote the line that is marked."""
    with pytest.raises(RaylumeError) as caught:
        game().play()
    lines = str(caught.value).splitlines()
    marked = [n for n, text in enumerate(path.read_text().splitlines(), 1) if "# !" in text]
    assert re.match(rf".*game\.py, line {marked[0]}\b", lines[0]), lines
    assert "# !" in lines[1]
    assert len(lines) <= 4
    return lines[0]


MISTAKES = {
    "state.speed = SPEDD": "`SPEDD` is not defined. Did you mean `SPEED`?",
    "state.speed = math.sine(1)": "`math.sine` is not defined. Did you mean `sin`?",
    "state.livs -= 1": "no field `livs` here. Did you mean `lives`?",
    "state.ammo = 1": "no field `ammo` here",
    "state.speed = controls.movex": "Did you mean `move_x`?",
    "state.ball.w = 1": "a Vec3 has no `w`",
    "print(state.lives)": "cannot call `print`. To show a number",
    "hits = [state.lives]": "cannot make a list",
    "hits = {1: state.lives}": "cannot make a dict",
    "state.lives = LEVELS['easy']": "`LEVELS` is a Python dict",
    "text = f'{state.lives} lives'": "as an f-string",
    "state.lives = sum(m.health for m in state.monsters)": "cannot hold a comprehension",
    "state.speed = chance.random()": "Call `random(state)`",
    "state.speed = np.tanh(dt)": "cannot call `np.tanh`. Use `math`",
    "state.monsters[0] = Monster()": "cannot make a new Monster",
    "time.sleep(1)": "cannot call `time.sleep`",
    "tone(440, 880)": "cannot call `tone`",
    "global SPEED; SPEED += 1": "cannot change a global variable",
    "assert state.lives": "call fail(",
    "step(state, controls, dt)": "would call itself",
    "lives -= 1": "Is it `state.lives`?",
    "state.speed = random()": "missing a required argument: 'state'",
    "state.ball = Vec3(1, 2)": "missing a required argument: 'z'",
    "state.lives = 'three'": "`lives` holds a whole number, not text",
    "state.lives -= dt": "`lives` is an int, so it would lose",
    "state.ball = 3": "`ball` holds a Vec3, not a whole number",
    "state.ball.y = 'up'": "`y` cannot be set to text",
    "state.speed = state.boss + 1": "`+` cannot work on a record and a whole number",
    "state.speed = math.sin(state.ball)": "needs a number, not a Vec3",
    "state.monsters[dt].health = 0": "an index must be a whole number",
    "state.monsters[0] = 4": "each item of this array is a record",
    "state.monsters.append(1)": "an array has no `append`",
    "for m in state.lives: pass": "cannot run over a whole number",
    "ball = state.ball; ball.y = 3": "`ball` is a copy of a Vec3",
    "x = state.ball if state.lives else 'none'; state.points[state.lives - 1] = x": "sometimes text and sometimes a Vec3",
    "state.monsters[state.lives + 1].health = 0": "an index is 4, but it must be at least 0 and less than 4",
    "state.three[-1] = 0": "an index is -1",
    "state.lives = TABLE[state.lives + 1]": "an index is out of range",
    "state.lives = (1, 2)[state.lives]": "an index is out of range",
    "fail('# lives are too many', state.lives)": "3 lives are too many",
}
MISTAKES_IN_A_HUD = {
    "write(screen, state.lives, 0, 0, Pen(RED, 1, 0))": "the `text` of `write` must be text",
    "write(screen, 'a', 0, 0, RED)": "the `pen` of `write` must be a Pen",
    "write(screen, 'a' + 'b' * state.lives, 0, 0, Pen(RED, 1, 0))": "rules cannot make text",
    "box(screen, 0, 0, 5, 5, 'gren')": "no colour called 'gren'. Did you mean `green`?",
    "box(screen, 0, 0, 5, 5, (255, 0, 0))": "0xRRGGBB, not a tuple",
    "box(screen, 0, 0, 5, 5)": "`box(screen, x, y, width, height, color)`",
    "draw_image(screen, 3, 0, 0, 5, 5)": "3",
}


@pytest.mark.parametrize(
    ("part", "line"),
    [*[("step", line) for line in MISTAKES], *[("hud", line) for line in MISTAKES_IN_A_HUD]],
)
def test_a_mistake_is_told_by_its_line_and_cause(part, line, trial, tmp_path):
    message = message_of(lambda: trial(**{part: f"{line}  # !"}), tmp_path / "game.py")
    assert (MISTAKES | MISTAKES_IN_A_HUD)[line] in message


@pytest.mark.parametrize(
    ("helpers", "cause"),
    [
        ("def help(state):\n    state.monsters[9].health = 0  # !", "in help: an index is 9"),
        ("def help(state):\n    return state.boss.helth  # !", "Did you mean `health`?"),
        ("help = SPEDD  # !", "Did you mean `SPEED`?"),
        ("def help(state)  # !", "expected ':'"),
        ("class Bad(GameState):  # !\n    name: str", "Bad.name"),
    ],
)
def test_a_mistake_elsewhere_in_the_file_is_told_too(helpers, cause, trial, tmp_path):
    assert cause in message_of(lambda: trial("help(state)", helpers=helpers), tmp_path / "game.py")


def test_the_command_line_prints_only_the_message(trial, tmp_path):
    with pytest.raises(RaylumeError) as caught:
        trial("print(state.lives)")
    result = raylume("export", tmp_path / "game.py", "-o", tmp_path / "game.html")
    lines = [line for line in result.stderr.splitlines() if "compiling" not in line]
    assert (result.returncode, "\n".join(lines)) == (2, f"raylume: {caught.value}")
