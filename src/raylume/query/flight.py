"""Many rays walk the wide trees at once, each with a stack of its own.

A ray waits in a queue for nodes or in one for leaves. A step along a queue has no branch to
mispredict, and prefetches what its ray needs next, which arrives while the other rays take theirs.

A job in a queue is `child << 32 | top`, where `top` is the place of its stack's top entry among all
the stacks, and so names the flyer too. An entry is `(node + octant) << 8`, and a bit for each of
the node's children that is still to visit, in their turns.
"""

from typing import Any, NamedTuple

import numpy as np

from raylume.query.flyers import (
    Launch,
    Queue,
    crossed,
    enlist,
    entered,
    sheared,
    shorten,
    take_off,
    work_out,
)
from raylume.query.hits import Crossings, Triangle, keep_weights, measure, take_triangle
from raylume.query.lone import meet_body
from raylume.query.ray_scene import RayScene
from raylume.query.wave import FLIGHT, STACK_ROOM, Flyer, Wave
from raylume.query.widening import BODY, CHILDREN_AT, LEAF
from raylume.simd import (
    INF,
    Array,
    address_of,
    any_of,
    inline,
    lane_bits,
    lane_bytes,
    load,
    local,
    lowest_bit,
    minimum,
    prefetch,
    routine,
    select,
    splat,
    store,
)
from raylume.world.data import NONE

_ROOM = FLIGHT + 4
_MOST_CROSSINGS = 4 * _ROOM
_FEW_LEAVES = 32
"""So many are worth a pass along their queue."""
_TOP = 0xFFFF_FFFF
_FINISHED = 0 + LEAF
"""Every child of the node at word 0 is this."""
_BOTTOM = 1
"""The entry at the bottom of a stack: the first child of that node."""
_SLACK_AT, _FACES_AT, _MATERIALS_AT = 36, 40, 44
"""The words of a `Leaf`."""


class Jobs(NamedTuple):
    """The two queues, and how many jobs each holds."""

    nodes: Array
    node_count: int
    leaves: Array
    leaf_count: int


@routine
def fly(scene: RayScene, wave: Wave, body: int, rays: Array, is_any: bool) -> None:
    """Send some of a wave's rays through one mesh or, by the last placement, the tree of bodies."""
    first_flyer = FLIGHT if body == len(scene.placements) - 1 else 0
    _fly(scene, wave, body, rays, is_any, first_flyer, _change_trees)


@routine
def fly_in_mesh(scene: RayScene, wave: Wave, body: int, rays: Array, is_any: bool) -> None:
    """As `fly`, but without the code that meets other kinds of body, which is slow to compile."""
    _fly(scene, wave, body, rays, is_any, 0, _fall_idle)


@inline
def _fly(
    scene: RayScene,
    wave: Wave,
    body: int,
    rays: Array,
    is_any: bool,
    first_flyer: int,
    change_trees: Any,
) -> None:
    jobs = Jobs(local(np.int64, _ROOM), 0, local(np.int64, _ROOM), 0)
    idle, others, queue = local(np.int32, _ROOM), local(np.int64, _ROOM), local(Queue, 1)[0]
    for number in range(FLIGHT):
        idle[number] = number
    idlers, launched, entering = FLIGHT, 0, 0
    while launched < len(rays) or entering + jobs.node_count + jobs.leaf_count:
        count, fresh = minimum(idlers, len(rays) - launched), jobs.nodes[jobs.node_count :]
        for i in range(entering):
            outer, top = _number(others[i]), others[i] & _TOP
            ray, inner = wave.tickets[outer].ray, others[i] >> 34
            fresh[i] = _board(scene, wave, queue, i, outer - FLIGHT, ray, inner, top)
        for i in range(count):
            number, ray = idle[i] + first_flyer, rays[launched + i]
            fresh[entering + i] = _board(scene, wave, queue, entering + i, number, ray, body, NONE)
        _launch(scene, wave, queue, fresh[: entering + count])
        jobs = Jobs(jobs.nodes, jobs.node_count + entering + count, jobs.leaves, jobs.leaf_count)
        launched += count

        while jobs.node_count and jobs.leaf_count < _FEW_LEAVES:
            jobs = _visit_nodes(scene, wave, jobs)
        jobs, other_count = _set_aside(jobs, others)
        jobs = _visit_leaves(scene, wave, jobs, is_any)
        left = others[:other_count]
        if first_flyer:
            jobs, idlers, entering = change_trees(scene, wave, jobs, left, idle, is_any)
        else:
            jobs, idlers, entering = _fall_idle(scene, wave, jobs, left, idle, is_any)


@inline
def _number(job: int) -> int:
    """Of its flyer."""
    return job >> lowest_bit(STACK_ROOM) & 255


@inline
def _board(
    scene: RayScene,
    wave: Wave,
    queue: Queue,
    place: int,
    number: int,
    ray: int,
    body: int,
    sequel: int,
) -> int:
    """Give a ray a flyer, and return its first job."""
    ticket, placement = wave.tickets[number], scene.placements[body]
    enlist(queue, place, wave, ray, placement)
    ticket.ray, ticket.body, ticket.sequel = ray, body, sequel
    bottom = number * STACK_ROOM + (number & 48) + 1  # Staggered, or they would share cache sets.
    wave.stacks[bottom] = _BOTTOM
    return scene.wide.roots[placement.model] << 32 | bottom


@inline
def _launch(scene: RayScene, wave: Wave, queue: Queue, jobs: Array) -> None:
    """Spare lanes go to the last ray's flyer, before its own lane overwrites them."""
    for at in range(0, len(jobs), 4):
        launch = work_out(queue, at)
        _take_off(scene, wave, jobs[at:], launch, 3)  # In a loop, lanes would go through memory.
        _take_off(scene, wave, jobs[at:], launch, 2)
        _take_off(scene, wave, jobs[at:], launch, 1)
        _take_off(scene, wave, jobs[at:], launch, 0)


@inline
def _take_off(scene: RayScene, wave: Wave, jobs: Array, launch: Launch, lane: int) -> None:
    number = _number(jobs[minimum(lane, len(jobs) - 1)])
    take_off(wave.flyers[number], wave.tickets[number], scene.wide.courses, launch, lane)


@inline
def _next_job(scene: RayScene, wave: Wave, top: int, entry: int) -> int:
    """Take the next child from a stack's top entry."""
    wave.stacks[top] = rest = entry & (entry - 1)
    child = scene.wide.links[CHILDREN_AT + (entry >> 8 ^ lowest_bit(entry))]
    return child << 32 | top - (rest & 255 == 0)


@inline
def _queued(scene: RayScene, jobs: Jobs, job: int) -> Jobs:
    """It is put in both queues, and one keeps it."""
    jobs.nodes[jobs.node_count] = jobs.leaves[jobs.leaf_count] = job
    for line in range(4):
        prefetch(address_of(scene.wide.words, job >> 32) + 64 * line)
    is_leaf = job >> 32 & LEAF
    return Jobs(jobs.nodes, jobs.node_count + (is_leaf ^ 1), jobs.leaves, jobs.leaf_count + is_leaf)


@inline
def _go_on(scene: RayScene, wave: Wave, jobs: Jobs, top: int) -> Jobs:
    return _queued(scene, jobs, _next_job(scene, wave, top, wave.stacks[top]))


@inline
def _entered(scene: RayScene, wave: Wave, job: int) -> int:
    return lane_bytes(entered(wave.flyers[_number(job)], scene.wide.words[job >> 32 :]))


@inline
def _descend(scene: RayScene, wave: Wave, job: int, children: int) -> int:
    """Stack the children that a ray has entered, if any, and return its next job."""
    course, top = wave.flyers[_number(job)].course, job & _TOP
    turns = (children & course.ranks) * 0x0101_0101_0101_0101 >> 56 & 255  # adds the bytes
    entry = select(turns != 0, (job >> 32) + course.octant << 8 | turns, wave.stacks[top])
    return _next_job(scene, wave, top + (turns != 0), entry)


@inline
def _visit_nodes(scene: RayScene, wave: Wave, jobs: Jobs) -> Jobs:
    """Three jobs are in hand at once, each at another stage, so that none waits for its last."""
    nodes, count = jobs.nodes, jobs.node_count
    nodes[count] = nodes[0]
    ready = _descend(scene, wave, nodes[0], _entered(scene, wave, nodes[0]))
    job, children = nodes[1], _entered(scene, wave, nodes[1])
    jobs = Jobs(nodes, 0, jobs.leaves, jobs.leaf_count)
    for after in nodes[2 : count + 1]:
        jobs, next_children = _queued(scene, jobs, ready), _entered(scene, wave, after)
        ready, job, children = _descend(scene, wave, job, children), after, next_children
    return _queued(scene, jobs, ready)


@inline
def _set_aside(jobs: Jobs, others: Array) -> tuple[Jobs, int]:
    """Move the rays that have finished a tree, or reached a body, from the leaves to `others`."""
    kept = moved = 0
    for job in jobs.leaves[: jobs.leaf_count]:
        is_other = (job >> 32 == _FINISHED) | (job >> 32 & BODY == BODY)
        others[moved] = jobs.leaves[kept] = job
        moved, kept = moved + is_other, kept + (not is_other)
    return Jobs(jobs.nodes, jobs.node_count, jobs.leaves, kept), moved


@inline
def _leaf_of(words: Array, job: int) -> Array:
    return words[(job >> 32) - LEAF :]


@inline
def _visit_leaves(scene: RayScene, wave: Wave, jobs: Jobs, is_any: bool) -> Jobs:
    leaves, count = jobs.leaves, jobs.leaf_count
    if not count:
        return jobs
    found, crossings = local(np.int64, _ROOM), local(Crossings, _ROOM)
    todo = local(np.int32, _MOST_CROSSINGS)  # a place in those two, over a bit for each triangle
    job = leaves[count] = leaves[0]
    jobs, found_count = Jobs(jobs.nodes, jobs.node_count, leaves, 0), 0
    flyer, leaf = wave.flyers[_number(job)], _leaf_of(scene.wide.words, job)
    corners = sheared(flyer, leaf)
    for after in leaves[1 : count + 1]:
        next_flyer, next_leaf = wave.flyers[_number(after)], _leaf_of(scene.wide.words, after)
        next_corners = sheared(next_flyer, next_leaf)
        is_crossed, weights = crossed(flyer, load(leaf, _SLACK_AT, 4), corners)
        keep_weights(crossings[found_count], weights)
        found[found_count], todo[found_count] = job, found_count << 4 | lane_bits(is_crossed)
        found_count += any_of(is_crossed)
        jobs = _go_on(scene, wave, jobs, job & _TOP)
        job, flyer, leaf, corners = after, next_flyer, next_leaf, next_corners
    for i in range(found_count):
        ticket, leaf = wave.tickets[_number(found[i])], _leaf_of(scene.wide.words, found[i])
        measure(crossings[i], ticket, leaf, load(leaf, _SLACK_AT, 4), is_any)
    taken = 0
    while taken < found_count:
        item, i = todo[taken], todo[taken] >> 4
        _take_hit(scene, wave, found[i], lowest_bit(item), crossings[i], is_any)
        todo[found_count] = rest = item & (item - 1)
        taken, found_count = taken + 1, found_count + (rest & 15 != 0)
    return jobs


@inline
def _take_hit(
    scene: RayScene, wave: Wave, job: int, place: int, crossings: Crossings, is_any: bool
) -> None:
    flyer, ticket = wave.flyers[_number(job)], wave.tickets[_number(job)]
    words, links = _leaf_of(scene.wide.words, job), _leaf_of(scene.wide.links, job)
    placed, placement = scene.placed[ticket.body], scene.placements[ticket.body]
    face, material = links[_FACES_AT + place], links[_MATERIALS_AT + place]
    triangle = Triangle(placed, placement, words, place, face, material)
    if not take_triangle(scene.world, wave, ticket, triangle, crossings, is_any):
        return
    if is_any:
        ticket.sequel = NONE
        _cut_short(wave, flyer, job & _TOP)
    else:
        shorten(flyer, ticket, crossings.distance[place])


@inline
def _cut_short(wave: Wave, flyer: Flyer, top: int) -> None:
    """Its next job is already queued. That will find nothing, and then the bottom of the stack."""
    store(flyer.span[0], 0, splat(INF, 4))
    wave.stacks[top] = wave.stacks[top - 1] = _BOTTOM


@inline
def _fall_idle(
    scene: RayScene, wave: Wave, jobs: Jobs, others: Array, idle: Array, is_any: bool
) -> tuple[Jobs, int, int]:
    """As `_change_trees`, for rays that fly through one mesh alone."""
    for i in range(len(others)):
        idle[i] = _number(others[i])
    return jobs, len(others), 0


@inline
def _change_trees(
    scene: RayScene, wave: Wave, jobs: Jobs, others: Array, idle: Array, is_any: bool
) -> tuple[Jobs, int, int]:
    """Returns how many flyers fell idle, and how many of `others` are kept, to enter a mesh."""
    resumed, unusual = local(np.int64, _ROOM), local(np.int64, _ROOM)
    idlers = entering = resuming = unusual_count = 0
    for job in others:
        has_finished, sequel = job >> 32 == _FINISHED, wave.tickets[_number(job)].sequel
        is_mesh = scene.placements[job >> 34].is_plain_mesh != 0
        idle[idlers], resumed[resuming] = _number(job) & FLIGHT - 1, sequel
        others[entering] = unusual[unusual_count] = job
        idlers += has_finished & (sequel == NONE)
        resuming += has_finished & (sequel != NONE)
        entering += is_mesh & (not has_finished)
        unusual_count += not (is_mesh | has_finished)
    for job in unusual[:unusual_count]:
        ray = wave.tickets[_number(job)].ray
        meet_body(scene, wave, ray, job >> 34, is_any)
        if wave.distance[ray] == 0:
            wave.stacks[job & _TOP] = _BOTTOM
        resumed[resuming], resuming = job & _TOP, resuming + 1
    for top in resumed[:resuming]:
        ticket = wave.tickets[_number(top)]
        shorten(wave.flyers[_number(top)], ticket, wave.distance[ticket.ray])
        jobs = _go_on(scene, wave, jobs, top)
    return jobs, idlers, entering
