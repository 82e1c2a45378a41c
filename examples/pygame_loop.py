"""A complete game in an ordinary pygame loop: collect the barrels. Arrows or WASD move."""

import math

import pygame

import raylume as rl

SIZE = 960, 540
level = rl.load("example:dungeon")
barrels = [sprite for sprite in level.sprites if sprite.height < 0.5]
position, yaw = pygame.Vector2(level.camera.eye[:2]), 0.0


def is_clear(x, y, room=0.2):
    return not any(level.wall_at(x + dx, y + dy) for dx in (-room, room) for dy in (-room, room))


pygame.init()
screen, clock, frame = pygame.display.set_mode(SIZE), pygame.time.Clock(), None
while not pygame.event.get(pygame.QUIT):
    pygame.event.clear(pump=False)
    dt = min(clock.tick(60) / 1000, 0.05)
    keys = pygame.key.get_pressed()

    yaw += (keys[pygame.K_LEFT] - keys[pygame.K_RIGHT]) * 150 * dt
    ahead = (keys[pygame.K_UP] or keys[pygame.K_w]) - (keys[pygame.K_DOWN] or keys[pygame.K_s])
    step = pygame.Vector2(ahead, keys[pygame.K_a] - keys[pygame.K_d]).rotate(yaw) * 3 * dt
    # One axis at a time, so that the player slides along walls.
    position.x += step.x * is_clear(position.x + step.x, position.y)
    position.y += step.y * is_clear(position.x, position.y + step.y)

    for door in level.doors:
        is_near = math.dist(position - (0.5, 0.5), door.cell) < 2
        door.open = pygame.math.clamp(door.open + (3 if is_near else -3) * dt, 0, 1)
    for barrel in barrels:
        barrel.visible &= math.dist(position, barrel.position) > 0.5

    camera = rl.Camera.from_angles((*position, 0.5), yaw, fov=80)
    frame = rl.render(level, camera, size=SIZE, time=pygame.time.get_ticks() / 1000, out=frame)
    screen.blit(pygame.image.frombuffer(frame.rgba, SIZE, "RGBX"), (0, 0))
    pygame.display.flip()

    left = sum(barrel.visible for barrel in barrels)
    pygame.display.set_caption(f"{left} barrels left" if left else "You found them all!")
pygame.quit()
