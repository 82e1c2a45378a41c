"""A shooter in an ordinary pygame loop. WASD move, arrows turn, space fires and E pushes walls."""

import math
import random
from importlib.resources import files

import pygame

import raylume as rl

SIZE, ART = (960, 540), files("raylume") / "arcade/art"
POSES = {"walk": [0, 1], "bite": [2, 0], "die": [3, 4]}
LAIRS = (2.5, 13.5), (9.5, 13.5), (20.5, 13.5), (21.5, 2.5), (6.5, 1.5)

level = rl.load("example:dungeon")
level.ambient = 0.6
for scenery in level.sprites:
    scenery.solid = True
level.set_wall(2, 7, 0)
secret = level.add(rl.SlidingWall(level.walls[level.wall_at(5, 2)], (2, 7), direction=(0, 1)))
potion = level.add(rl.Sprite(ART / "potion.png", (1.5, 10.5), height=0.3))
flash = level.add(rl.PointLight((0, 0, 0), "#ffc070", 3, falloff=2, visible=False))
pictures = {name: [ART / f"ghoul{n}.png" for n in numbers] for name, numbers in POSES.items()}
ghoul = rl.Sprite(pictures, (0, 0), height=0.85, fps=4)
player = rl.Walker(level, level.camera.eye)
enemies: list[rl.Walker] = []
hunters: set[rl.Walker] = set()
health, kills, now, fired_at, spawned_at, frame = 100.0, 0, 0.0, -1.0, -9.0, None


def hunt(enemy, dt):
    """Once it has seen the player, it follows. Returns the harm that it does."""
    if level.sees(enemy, player) or now - fired_at < 0.1:
        hunters.add(enemy)
    is_near = math.dist(enemy.position, player.position) < 0.8
    enemy.thing.animation = "bite" if is_near else "walk"
    if enemy in hunters and not is_near and (path := level.path(enemy, player)):
        way = pygame.Vector2(path[0]) - enemy.position[:2]
        enemy.step(way / max(way.length(), 0.01) * 1.6, dt)
    return 15 * dt * is_near


def shoot():
    """The picture knows what is under the crosshair. Returns how many it kills."""
    target = frame.ids[SIZE[1] // 2, SIZE[0] // 2]
    hit = [enemy for enemy in enemies if level.id_of(enemy.thing) == target]
    for enemy in hit:
        enemy.thing.play("die", now, once=True)
        enemy.solid = False
        enemies.remove(enemy)
        hunters.discard(enemy)
    return len(hit)


pygame.init()
screen, clock = pygame.display.set_mode(SIZE), pygame.time.Clock()
font = pygame.font.Font(size=36)
while not pygame.event.get(pygame.QUIT):
    pygame.event.clear(pump=False)
    dt = min(clock.tick(60) / 1000, 0.05) * (health > 0)
    now, keys = now + dt, pygame.key.get_pressed()

    player.yaw += (keys[pygame.K_LEFT] - keys[pygame.K_RIGHT]) * 150 * dt
    ahead = (keys[pygame.K_UP] or keys[pygame.K_w]) - (keys[pygame.K_DOWN] or keys[pygame.K_s])
    wish = pygame.Vector2(ahead, keys[pygame.K_a] - keys[pygame.K_d])
    player.step(wish.rotate(player.yaw) * 3, dt)
    here = player.position[:2]

    if keys[pygame.K_SPACE] and now - fired_at > 0.35 and frame is not None:
        fired_at, kills = now, kills + shoot()
    flash.position, flash.visible = player.position, now - fired_at < 0.08

    lair = random.choice(LAIRS)
    if now - spawned_at > 3 and len(enemies) < 8 and not level.sees(player, lair):
        spawned_at = now
        enemies.append(rl.Walker(level, lair, thing=level.add(ghoul.instance())))
    health -= sum(hunt(enemy, dt) for enemy in enemies)

    for door in level.doors:
        middle = pygame.Vector2(door.cell) + pygame.Vector2(0.5)
        is_near = any(math.dist(middle, each.position[:2]) < 1.5 for each in [player, *hunters])
        door.open = pygame.math.clamp(door.open + (3 if is_near else -3) * dt, 0, 1)
    if secret.slid or (keys[pygame.K_e] and math.dist(here, (2.5, 7.5)) < 1.3):
        secret.slid = min(secret.slid + dt, 2)
    if potion.visible and math.dist(here, potion.position) < 0.5:
        potion.visible, health = False, 200

    camera = rl.Camera.from_angles(player.position, player.yaw, fov=80)
    frame = rl.render(level, camera, size=SIZE, time=now, outputs=("color", "ids"), out=frame)
    screen.blit(pygame.image.frombuffer(frame.rgba.data, SIZE, "RGBX"), (0, 0))
    pygame.draw.circle(screen, "white", screen.get_rect().center, 4, width=1)
    state = f"health {math.ceil(health)}" if health > 0 else "you died"
    screen.blit(font.render(f"{state}    kills {kills}", True, "white"), (16, SIZE[1] - 40))
    pygame.display.flip()
pygame.quit()
