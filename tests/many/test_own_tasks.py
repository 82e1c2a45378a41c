"""Users' own games as environments, and other libraries' use of them."""

from dataclasses import replace
from pathlib import Path

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from support import python

import raylume as rl
from raylume.games import FIRE, WON, Game, GameState, random
from raylume.hosts.baselines import Adapter
from raylume.simd import Vec3, Vec3d, array, f64, i64, inline

EXAMPLES = Path(__file__).parents[2] / "examples"
OWN, NAVIGATE = "raylume/Game-v0", "raylume/Navigate-v0"
SMALL = {"size": (21, 13)}


class Push(GameState):
    length: f64 = 9
    ball: Vec3d
    work: f64
    shots: i64
    holds: i64
    trail: array(int, 3)


@inline
def reset(state):
    state.ball = Vec3(0, random(state), 0)


@inline
def step(state, controls, dt):
    state.ball += Vec3(controls.move_x, 0, controls.move_y) * 0.25
    state.work -= abs(controls.move_x)
    state.shots += (controls.pressed & FIRE) // FIRE
    state.holds += (controls.held & FIRE) // FIRE
    state.score = int(state.ball.x)
    if state.ball.x >= state.length:
        state.outcome = WON


@inline
def pose(state, world, camera):
    world.bodies[0].position = state.ball
    if state.ball.x > 2:
        camera.target = state.ball


@inline
def hud(state, screen):
    pass


SCENE = rl.Scene([rl.Sphere((0, 0, 0), 1, "red")], camera=rl.Camera((0, 0, 9), (0, 0, 0)))
ACTIONS = {}, {"move_x": 1}, {"held": FIRE}
PUSH = Game(
    "push", SCENE, Push, reset, step, pose, hud, actions=ACTIONS, info=("ball", "shots", "holds")
)


def test_a_game_has_its_own_actions_reward_and_info():
    env = gym.make(OWN, game=PUSH, **SMALL)
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert [env.step(action)[1] for action in (0, 1, 1, 2)] == [0, 1, 1, 0]
    picture, _, ended, _, info = env.step(2)
    assert not ended and (info["ball"][0], info["shots"], info["holds"]) == (2, 2, 8)
    moved = rl.Scene([rl.Sphere(info["ball"], 1, "red")], camera=SCENE.camera)
    np.testing.assert_array_equal(picture, rl.render(moved, **SMALL).rgb)
    assert data_equivalence(
        cloudpickle.loads(cloudpickle.dumps(env)).step(1), env.step(1), exact=True
    )
    env = gym.make(OWN, game=PUSH, reward="work", info=(), actions=[{"move_x": -0.5}], **SMALL)
    assert env.reset()[1] == {} and env.step(0)[1] == -2


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("actions", [ACTIONS, ("move_x", "move_y")])
def test_the_native_vector_is_the_same_as_gymnasiums(mode, actions):
    options = {
        "game": PUSH,
        "actions": actions,
        "state": {"length": 2.5},
        "max_episode_steps": 9,
        **SMALL,
    }
    ours = gym.make_vec(OWN, 4, autoreset_mode=mode, **options)
    theirs = gym.make_vec(OWN, 4, "sync", {"autoreset_mode": mode}, **options)
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5), exact=True)
    ours.action_space.seed(0)
    endings = 0
    for _ in range(60):
        chosen = ours.action_space.sample()
        result = ours.step(chosen)
        assert data_equivalence(result, theirs.step(chosen), exact=True)
        endings += result[2].sum()
        if mode == AutoresetMode.DISABLED and (over := result[2] | result[3]).any():
            resets = [envs.reset(options={"reset_mask": over}) for envs in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)
    assert endings


def test_axes_stop_at_their_ends_and_each_environment_has_its_own_start():
    lengths = np.arange(300) % 3 + 1
    envs = gym.make_vec(
        OWN, 300, game=PUSH, actions=["move_x"], state={"length": lengths}, threads=2
    )
    envs.reset(seed=0)
    for count in range(1, 7):
        ended = envs.step(np.full((300, 1), 7.0))[2]
        np.testing.assert_array_equal(ended, count % (lengths + 1) == lengths)
    with pytest.raises(rl.RaylumeError, match="NaN"):
        envs.step(np.full((300, 1), np.nan))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": None}, "a Game, or the .py file"),
        ({"game": "no-such.py"}, "no-such.py"),
        ({"rooms": (2, 2)}, "not 'rooms'"),
        ({"actions": []}, "actions must be a list"),
        ({"actions": [{}, {"forward": 1}]}, "action 1.*'move_y'"),
        ({"actions": ["turn", "turn"]}, "twice"),
        ({"reward": "wrok"}, "'work'"),
        ({"reward": "ball"}, "one number"),
        ({"game": replace(PUSH, info=["bal"])}, "'ball'"),
        ({"state": {"lenght": 1}}, "'length'"),
        ({"state": {"length": [1, 2, 3]}}, "shape"),
        ({"state": {"shots": 0.5}}, "can hold"),
        ({"state": {"seed": 1}}, "seed="),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(rl.RaylumeError, match=cause):
        gym.make_vec(OWN, 2, **{"game": PUSH, **options})


def step_wrongly(state, controls, dt):
    state.trail[state.shots] = 1
    state.shots += 1


def test_a_wrong_index_on_any_thread_names_its_line():
    envs = gym.make_vec(OWN, 300, game=replace(PUSH, step=step_wrongly), threads=2)
    envs.reset(seed=0)
    with pytest.raises(rl.RaylumeError, match=r"(?s)test_own_tasks.py.*trail\[state.shots\]"):
        envs.step(np.zeros(300, int))


def test_navigates_info_leads_to_the_goal():
    env = gym.make(NAVIGATE, level=rl.GridLevel(np.zeros((6, 6), int), start=(1.5, 1.5)), **SMALL)
    for seed in range(5):
        info, ended = env.reset(seed=seed)[1], False
        while not ended:
            x, y, _ = info["goal"] - info["position"]
            off = (np.degrees(np.arctan2(y, x)) - info["heading"] + 180) % 360 - 180
            _, _, ended, is_cut, info = env.step(0 if abs(off) < 8 else 1 if off > 0 else 2)
            assert not is_cut


class BareVecEnv:
    def __init__(self, count, observation_space, action_space):
        self._seeds, self._options = list(range(count)), [{}] * count


@pytest.mark.parametrize("depth", [False, True])
def test_the_adapter_for_stable_baselines_resets_at_once_and_keeps_the_last_picture(depth):
    options = {
        "game": PUSH,
        "state": {"length": 2},
        "max_episode_steps": 5,
        "depth": depth,
        **SMALL,
    }
    adapter = type("VecEnv", (Adapter, BareVecEnv), {})(gym.make_vec(OWN, 3, copy=False, **options))
    singles = [gym.make(OWN, **options) for _ in range(3)]
    adapter.reset()
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    all_actions, results = np.random.default_rng(0).integers(3, size=(30, 3)), []
    for actions in all_actions:
        adapter.step_async(actions)
        results.append(adapter.step_wait())
    for actions, (pictures, rewards, dones, infos) in zip(all_actions, results, strict=True):
        for n, env in enumerate(singles):
            seen, reward, ended, is_cut, info = env.step(actions[n])
            info["TimeLimit.truncated"] = is_cut and not ended
            if ended or is_cut:
                info["terminal_observation"], seen = seen, env.reset()[0]
            ours = {name: rows[n] for name, rows in pictures.items()} if depth else pictures[n]
            np.testing.assert_equal(
                (ours, rewards[n], dones[n], infos[n]), (seen, reward, ended or is_cut, info)
            )
    cuts = {
        info["TimeLimit.truncated"]
        for *_, infos in results
        for info in infos
        if "terminal_observation" in info
    }
    assert cuts == {False, True}


def test_stable_baselines_sees_the_same_as_through_its_own_vector():
    vectors = pytest.importorskip("stable_baselines3.common.vec_env")
    options = {"game": PUSH, "max_episode_steps": 20, "render_mode": "rgb_array", **SMALL}
    ours = rl.for_sb3(gym.make_vec(OWN, 3, **options))
    theirs = vectors.VecMonitor(vectors.DummyVecEnv([lambda: gym.make(OWN, **options)] * 3))
    for envs in ours, theirs:
        envs.seed(3)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(3, size=(50, 3)):
        results = ours.step(actions), theirs.step(actions)
        for info in *results[0][3], *results[1][3]:
            info.get("episode", {}).pop("t", None)
        np.testing.assert_equal(*results)
    np.testing.assert_equal(
        (ours.render(), ours.reset_infos), (theirs.render(), theirs.reset_infos)
    )


@pytest.mark.parametrize("count", [None, 4])
def test_record_video_films_what_is_observed(count, tmp_path):
    pytest.importorskip("moviepy")
    av = pytest.importorskip("av")
    options = {"game": PUSH, "size": (64, 48), "render_mode": "rgb_array"}
    if count:
        env = gym.wrappers.vector.RecordVideo(
            gym.make_vec(OWN, count, **options), tmp_path / "film"
        )
    else:
        env = gym.wrappers.RecordVideo(gym.make(OWN, **options), tmp_path / "film")
    seen = [env.reset(seed=0)[0], *(env.step([1] * count if count else 1)[0] for _ in range(5))]
    env.close()
    with av.open(next((tmp_path / "film").glob("*.mp4"))) as film:
        assert film.streams.video[0].average_rate == 15
        frames = [frame.to_ndarray(format="rgb24")[:48, :64] for frame in film.decode()]
    firsts = np.array(seen)[:, 0] if count else np.array(seen)
    # MoviePy rounds the length down, and so may lose the last frame.
    assert abs(np.array(frames[:5], int) - firsts[:5]).mean(axis=(1, 2, 3)).max() < 4


@pytest.mark.thorough
def test_the_examples_textures_light_and_pickups_belong_to_each_environment():
    def play(count, looks, seed, **options):
        envs = gym.make_vec(
            OWN, count, game=EXAMPLES / "collect.py", state={"look": looks}, **options
        )
        firsts = envs.reset(seed=seed)[0]
        steps = [envs.step(np.full(count, number % 9 // 6)) for number in range(100)]
        return firsts, steps[-1][0], sum(step[1] for step in steps), steps[-1][4]["gems"]

    firsts, lasts, returns, gems = play(40, np.arange(40) % 2, 0, threads=2)
    red, _, blue = firsts[:, -1].mean(axis=1).T
    assert (red > blue)[::2].mean() > 0.9 and (red < blue)[1::2].mean() > 0.9
    assert np.ptp(firsts[::2, 0].mean(axis=(1, 2))) > 15
    assert gems.any() and (abs(returns) <= gems).all() and ((returns - gems) % 2 == 0).all()
    for index in 7, 30:
        np.testing.assert_array_equal(play(1, index % 2, index)[1][0], lasts[index])


@pytest.mark.thorough
def test_the_ppo_example_runs():
    pytest.importorskip("stable_baselines3")
    result = python(EXAMPLES / "train_ppo.py", "--steps", 1)
    assert "after: a return" in result.stdout, result.stderr
