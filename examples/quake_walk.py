"""Walk a Quake map in a pygame loop, with a drone that follows you and carries a lamp.

Run it as `python quake_walk.py [MAP.bsp]`. WASD move, arrows turn, space jumps, and E sets off
what you look at, if a shot would.
"""

import math
import sys

import numpy as np
import pygame

import raylume as rl

SIZE = 960, 540
world = rl.load(sys.argv[1] if len(sys.argv) > 1 else "example:keep")
start = world.viewpoints["start1"]
player, pitch = rl.Walker(world, start.eye), 0.0
player.yaw = math.degrees(math.atan2(*np.subtract(start.target, start.eye)[1::-1]))

# A model of our own. `rl.Group(rl.load("robot.glb"), scale=20)` would do as well.
rotor = rl.Box((-16, -2, 8), (16, 2, 9), "silver")
eye = rl.Sphere((6, 0, 0), 3, rl.Material("orange", emission="orange"))
model = world.add(rl.Group([rl.Sphere((0, 0, 0), 7, "steelblue"), eye, rotor]))
lamp = world.add(rl.PointLight(start.eye, "#ffd090", 1.5, falloff=90, range=400))
drone = rl.Walker(
    world, start.eye, thing=model, radius=8, height=16, gravity=0, solid=False, player=False
)


def fly_drone(now, dt):
    """It makes for a spot ahead of the player, and catches up at once if it loses sight of them."""
    turn = math.radians(player.yaw + 25 * math.sin(now))
    offset = 110 * math.cos(turn), 110 * math.sin(turn), 5 + 6 * math.sin(3 * now)
    drone.step((np.add(player.position, offset) - drone.position) * 8, dt)
    if not world.sees(drone, player):
        drone.position = player.position
    model.rotation, rotor.rotation = (0, 0, player.yaw + 180), (0, 0, now * 900)
    lamp.position = np.add(drone.position, (0, 0, 4))


def shoot(camera):
    hit = rl.cast_rays(world, camera.eye, np.subtract(camera.target, camera.eye))
    entity = world.entity_of(int(hit.ids))
    if entity is None:
        return
    is_monster = entity.kind.startswith("monster_")
    if is_monster or entity.kind == "func_door_secret" or "health" in entity.properties:
        entity.fire()
        entity.visible = not is_monster


pygame.init()
screen, clock = pygame.display.set_mode(SIZE), pygame.time.Clock()
font, frame, now = pygame.font.Font(size=32), None, 0.0
pygame.display.set_caption(world.title)
while not pygame.event.get(pygame.QUIT) and world.exit is None:
    presses = [event.key for event in pygame.event.get(pump=False) if event.type == pygame.KEYDOWN]
    dt = min(clock.tick(60) / 1000, 0.05)
    now, keys = now + dt, pygame.key.get_pressed()

    player.yaw += (keys[pygame.K_LEFT] - keys[pygame.K_RIGHT]) * 150 * dt
    pitch = pygame.math.clamp(pitch + (keys[pygame.K_UP] - keys[pygame.K_DOWN]) * 90 * dt, -80, 80)
    ahead, left = keys[pygame.K_w] - keys[pygame.K_s], keys[pygame.K_a] - keys[pygame.K_d]
    x, y = pygame.Vector2(ahead, left).rotate(player.yaw) * 280
    dive = ahead * math.sin(math.radians(pitch)) * 280
    player.step((x, y, dive), dt, jump=keys[pygame.K_SPACE])  # Doors and lifts move with it.
    fly_drone(now, dt)

    camera = rl.Camera.from_angles(player.position, player.yaw, pitch, fov=90)
    if pygame.K_e in presses:
        shoot(camera)
    frame = rl.render(world, camera, size=SIZE, time=now, out=frame)
    screen.blit(pygame.image.frombuffer(frame.rgba.data, SIZE, "RGBX"), (0, 0))
    screen.blit(font.render(world.message, True, "white"), (24, 24))
    screen.blit(font.render(" ".join(sorted(player.keys)), True, "gold"), (24, SIZE[1] - 40))
    pygame.display.flip()
pygame.quit()
