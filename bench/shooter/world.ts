// The shooter's map and physics, in metres, seconds and degrees. Here z is up, and yaw turns from x towards y.
import type { Random } from '../../netcode/random.js';
import { clamp } from '../../spg/game/layout.js';
import { uniform } from './distributions.js';

export type Vector = [x: number, y: number, z: number];
/** A direction of view, or a change in one. A positive pitch looks up. */
export type Angles = [yaw: number, pitch: number];

export interface Body {
  position: Vector;
  velocity: Vector;
  view: Angles;
  health: number;
  /** The position at each tick so far. */
  path: Vector[];
}

export interface Controls {
  forward: number;
  /** Positive is to the left. */
  strafe: number;
  jump: boolean;
  fire: boolean;
}

export const DEGREE = Math.PI / 180;
export const FULL_HEALTH = 100;
export const BODY_RADIUS = 0.35;
const BODY_HEIGHT = 1.8;
const EYE_HEIGHT = 1.6;
/** The height above the feet at which players aim. */
const CHEST_HEIGHT = 1.35;
const RUN_SPEED = 5.5;
const JUMP_SPEED = 6.5;
const GRAVITY = 20;
/** The rate at which the velocity approaches the one that the keys ask for, per second. */
const GRIP = { ground: 10, air: 1.5 };
const PILLAR = { radius: 1.8, pitch: 9 };
const AREA_PER_PLAYER = 400;

export function wrapDegrees(angle: number): number {
  return angle - 360 * Math.round(angle / 360);
}

export function turnBetween(from: Angles, to: Angles): Angles {
  return [wrapDegrees(to[0] - from[0]), to[1] - from[1]];
}

export function groundDistance(from: Vector, to: Vector): number {
  return Math.sqrt((to[0] - from[0]) ** 2 + (to[1] - from[1]) ** 2);
}

/** The view with which a player who stands at `from` looks at the chest of one who stands at `to`. */
export function viewOnto(from: Vector, to: Vector): Angles {
  const rise = to[2] + CHEST_HEIGHT - from[2] - EYE_HEIGHT;
  const yaw = Math.atan2(to[1] - from[1], to[0] - from[0]);
  return [yaw / DEGREE, Math.atan2(rise, groundDistance(from, to)) / DEGREE];
}

export function positionAgo({ path }: Body, ticks: number): Vector {
  return path[Math.max(0, path.length - 1 - ticks)]!;
}

/** Whether a shot along the shooter's view passes through the target, walls aside. */
export function pointsAt({ position, view }: Body, target: Body): boolean {
  const distance = groundDistance(position, target.position);
  const [yawError] = turnBetween(view, viewOnto(position, target.position));
  const height = position[2] + EYE_HEIGHT + distance * Math.tan(view[1] * DEGREE) - target.position[2];
  return Math.abs(yawError) * DEGREE * distance < BODY_RADIUS && height > 0 && height < BODY_HEIGHT;
}

/** A flat square with pillars, which block movement and sight. */
export class Arena {
  private readonly size: number;
  private readonly pillars: Vector[] = [];

  constructor(
    players: number,
    private readonly random: Random,
  ) {
    this.size = Math.sqrt(AREA_PER_PLAYER * Math.max(2, players));
    const jitter = (): number => uniform(random, -2, 2);
    for (let x = PILLAR.pitch / 2; x < this.size; x += PILLAR.pitch)
      for (let y = PILLAR.pitch / 2; y < this.size; y += PILLAR.pitch)
        this.pillars.push([x + jitter(), y + jitter(), 0]);
  }

  randomPlace(): Vector {
    const place: Vector = [this.random() * this.size, this.random() * this.size, 0];
    this.keepClear(place);
    return place;
  }

  isInSight(from: Vector, to: Vector): boolean {
    const dx = to[0] - from[0];
    const dy = to[1] - from[1];
    return this.pillars.every((pillar) => {
      const x = pillar[0] - from[0];
      const y = pillar[1] - from[1];
      const along = clamp((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1);
      return (x - along * dx) ** 2 + (y - along * dy) ** 2 > PILLAR.radius ** 2;
    });
  }

  /** Moves a body on by one tick. `gravity` is a share of the usual one. */
  move({ position, velocity, view }: Body, controls: Controls, seconds: number, gravity: number): void {
    const { forward, strafe, jump } = controls;
    const isGrounded = position[2] === 0;
    const heading = view[0] * DEGREE + Math.atan2(strafe, forward);
    const speed = forward || strafe ? RUN_SPEED : 0;
    const blend = 1 - Math.exp(-seconds * (isGrounded ? GRIP.ground : GRIP.air));
    velocity[0] += blend * (speed * Math.cos(heading) - velocity[0]);
    velocity[1] += blend * (speed * Math.sin(heading) - velocity[1]);
    if (isGrounded) velocity[2] = jump ? JUMP_SPEED : 0;
    else velocity[2] -= gravity * GRAVITY * seconds;
    for (const axis of [0, 1, 2] as const) position[axis] += velocity[axis] * seconds;
    position[2] = Math.max(0, position[2]);
    this.keepClear(position);
  }

  private keepClear(position: Vector): void {
    for (const axis of [0, 1] as const) {
      position[axis] = clamp(position[axis], 0, this.size);
    }
    for (const pillar of this.pillars) {
      const push = (PILLAR.radius + BODY_RADIUS) / groundDistance(pillar, position);
      if (push <= 1) continue;
      position[0] = pillar[0] + push * (position[0] - pillar[0]);
      position[1] = pillar[1] + push * (position[1] - pillar[1]);
    }
  }
}
