"""The helper threads, and how many there are by default."""

import math
import threading

import pytest
from support import python

from raylume.rendering import threads

LATE_THREAD = """
import threading
def draw():
    import raylume as rl
    level = rl.load("example:dungeon")
    return rl.render(level, size=(1400, 900), threads=2).rgb.tobytes() == rl.render(level, size=(1400, 900), threads=1).rgb.tobytes()
def late():
    threading.main_thread().join()
    print(draw())
{}
threading.Thread(target=late).start()
"""
V1 = "4:memory:/other\n3:cpuset:/other\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize("first", ["draw()", ""])
def test_a_thread_that_outlives_the_main_script_renders(first):
    result = python("-c", LATE_THREAD.format(first))
    assert result.stdout == "True\n", result.stderr


def test_helpers_run_at_once_and_hand_back_results_and_errors():
    meeting = threading.Barrier(3, timeout=60)
    with threads.helping([meeting.wait] * 2, lambda: None) as results:
        mine = meeting.wait()
    assert sorted([mine, *results]) == [0, 1, 2]
    failing = [lambda: [meeting.wait(), 1 / 0]] * 2
    with pytest.raises(ZeroDivisionError), threads.helping(failing, lambda: None):
        meeting.wait()


def test_the_caller_works_alone_when_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    monkeypatch.setattr(threads, "_pool", threads._Pool)
    with threads.helping([lambda: 1], lambda: None) as results:
        pass
    assert results == []


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/pod/a:b\n", {"pod/cpu.max": "50000 25000\n", "cpu.max": "400000 100000\n"}, 2),
        ("0::/pod/a\n", {"pod/cpu.max": "200000 100000\n", "pod/a/cpu.max": "max 100000\n"}, 2),
        ("0::/mine\n", {"other/cpu.max": "100000 100000\n"}, math.inf),
        (V1, v1("cpu", 50000), 0.5),
        (V1, v1("cpu", -1) | v1("cpu/docker/abc", 300000) | v1("cpu/other", 1000), 3),
        (V1, v1("cpu", -1), math.inf),
        (None, {}, math.inf),
    ],
)
def test_a_containers_quota_is_read(membership, files, cores, write, tmp_path):
    if membership:
        write("proc/self/cgroup", membership)
    for name, content in files.items():
        write(f"sys/fs/cgroup/{name}", content)
    assert threads.cpu_quota(tmp_path) == cores


@pytest.mark.parametrize(("quota", "count"), [(0.2, 1), (2.5, 3), (100, 64), (math.inf, 64)])
def test_the_default_thread_count_stays_within_the_quota(quota, count, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: quota)
    assert threads.thread_count(None) == count
