import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from support import room

import raylume as rl

IDS = [f"raylume/{name}-v0" for name in ("Maze", "Pong", "Ski", "Navigate")]
SMALL = {"size": (21, 13)}


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("id", IDS)
def test_the_checker_passes_and_a_pickle_carries_on(id):
    env = gym.make(id, depth=True, ids=True, **SMALL).unwrapped
    check_env(env)
    kept, info = env.reset(seed=1)
    shapes = {name: np.shape(value) for name, value in info.items()}
    assert shapes == {"position": (3,), "heading": (), "goal": (3,)}
    assert (info["position"] != info["goal"]).any()
    before = pickle.loads(pickle.dumps(kept))
    for _ in range(30):
        env.step(1)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).step(2), env.step(2), exact=True)
    assert data_equivalence(kept, before, exact=True)
    assert kept["rgb"].shape == (13, 21, 3) and kept["rgb"].flags.c_contiguous


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("id", IDS)
def test_the_native_vector_is_the_same_as_gymnasiums(id, mode):
    options = {"max_episode_steps": 7, "frame_skip": 20, **SMALL}
    ours = gym.make_vec(id, 3, autoreset_mode=mode, **options)
    theirs = gym.make_vec(id, 3, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] == mode
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5), exact=True)
    ours.action_space.seed(0)
    for _ in range(30):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        if mode == AutoresetMode.DISABLED and (over := result[2] | result[3]).any():
            resets = [envs.reset(options={"reset_mask": over}) for envs in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)


def test_threads_and_processes_change_nothing():
    def pictures(count, *mode, **options):
        envs = gym.make_vec(IDS[0], count, *mode, **options)
        envs.reset(seed=0)
        result = envs.step(np.ones(count, int))[0]
        envs.close()
        return result

    one = pictures(200, threads=1)
    assert np.array_equal(one, pictures(200, threads=2))
    assert np.array_equal(one[:2], pictures(2, "async", {"context": "spawn"}))
    assert len(np.unique(one, axis=0)) > 8


def test_navigate_shows_a_users_level_and_pays_at_the_goal():
    level = rl.GridLevel(room(3, 6), start=(1.5, 1.5))
    env = gym.make(IDS[3], level=level, goal=(4.5, 1.5), ids=True, **SMALL)
    seen, ended = env.reset(seed=0)[0], False
    while not ended:
        columns = np.nonzero(seen["ids"] == level.SPRITE_ID)[1]
        action = 0 if len(columns) and abs(columns.mean() - 10) < 4 else 1
        seen, reward, ended, is_cut, _ = env.step(action)
        assert not is_cut and reward == ended
    with pytest.raises(rl.RaylumeError, match="can be reached"):
        gym.make(IDS[3], level=level, goal=(0.5, 0.5))


@pytest.mark.parametrize("action", [-1, 3, 0.5, None])
def test_bad_actions_are_refused(action):
    for env, given in (gym.make(IDS[3]).unwrapped, action), (gym.make_vec(IDS[3], 1), [action]):
        env.reset()
        with pytest.raises(rl.RaylumeError):
            env.step(given)


def test_a_step_limit_of_minus_one_is_no_limit():
    envs = gym.make_vec(IDS[3], 2, max_episode_steps=-1, **SMALL)
    envs.reset(seed=0)
    assert not any(envs.step([1, 1])[3].any() for _ in range(510))
    for limit in 0, -2, 1.5:
        with pytest.raises(rl.RaylumeError, match="max_episode_steps"):
            gym.make_vec(IDS[3], 2, max_episode_steps=limit, **SMALL)


def one_and_many():
    return gym.make(IDS[3], **SMALL).unwrapped, gym.make_vec(IDS[3], 3, **SMALL)


def episodes(env, seed=None):
    return np.array([env.reset(seed=seed)[0], *(env.reset()[0] for _ in range(5))])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [np.uint32(2**32 - 1), np.uint8(255), np.uint64(2**64 - 1)])
def test_numpys_seeds_are_pythons(seed):
    one, many = one_and_many()
    for env in one, many:
        assert np.array_equal(episodes(env, seed), episodes(env, int(seed)))
        assert not np.array_equal(episodes(env, int(seed) + 2**32), episodes(env, seed))
    assert np.array_equal(episodes(many, np.full(3, seed))[:, 2], episodes(one, seed))
    for bad in -1, 0.5, "1":
        for env in one, many:
            with pytest.raises(rl.RaylumeError, match="seed"):
                env.reset(seed=bad)


def test_all_chance_comes_from_np_random():
    for env, other in zip(one_and_many(), one_and_many(), strict=True):
        assert np.array_equal(episodes(env), episodes(other, env.np_random_seed))
        env.np_random, other.np_random = np.random.default_rng(1), np.random.default_rng(1)
        assert np.array_equal(episodes(env), episodes(other))
        assert np.all(np.array(env.np_random_seed) == -1)


@pytest.mark.parametrize("seed", [5, [9, 2, 4]])
def test_the_vectors_generators_are_the_same_as_gymnasiums(seed):
    ours, theirs = gym.make_vec(IDS[3], 3, **SMALL), gym.make_vec(IDS[3], 3, "sync", **SMALL)
    for envs in ours, theirs:
        envs.reset(seed=seed)
    assert ours.np_random_seed == theirs.np_random_seed
    assert [g.random() for g in ours.np_random] == [g.random() for g in theirs.np_random]
