// An aimbot inside the simulated game, where its user sees what it does and its shots hit.
import type { Random } from '../../netcode/random.js';
import { normal } from './distributions.js';
import type { Surroundings } from './person.js';
import { type Angles, type Body, positionAgo, turnBetween, viewOnto } from './world.js';

export interface AimbotOptions {
  /** Each tick, the view turns by the error divided by this. With 1, it snaps. */
  smoothTicks: number;
  /** It acts at the press of Fire alone, while Fire is held, while its user goes for a target, or always. */
  active: 'press' | 'firing' | 'fighting' | 'always';
  /** It takes only targets within this many degrees of the view. */
  fieldOfView: number;
  /** The standard deviation of the error that it adds, in degrees. */
  noise: number;
  /** The share of the presses of Fire that it helps with. */
  share: number;
  /** It aims where the target was this many ticks ago. */
  lagTicks: number;
  /** Whether the view goes back after each tick, so that its user sees nothing. */
  isSilent: boolean;
  isYawOnly: boolean;
  seesThroughWalls: boolean;
}

export const SNAP_AIMBOT: AimbotOptions = {
  smoothTicks: 1,
  active: 'press',
  fieldOfView: 45,
  noise: 0,
  share: 1,
  lagTicks: 0,
  isSilent: false,
  isYawOnly: false,
  seesThroughWalls: false,
};

export const SMOOTH_AIMBOT: AimbotOptions = { ...SNAP_AIMBOT, smoothTicks: 6, active: 'fighting' };

export class Aimbot {
  private wasFiring = false;
  private isHelping = true;

  constructor(
    readonly options: AimbotOptions,
    private readonly random: Random,
  ) {}

  /** Returns the turn that the aimbot adds in this tick. */
  turn(body: Body, around: Surroundings, isFiring: boolean, isFighting: boolean): Angles {
    const { active, share, smoothTicks, noise, isYawOnly } = this.options;
    const isPress = isFiring && !this.wasFiring;
    if (this.wasFiring && !isFiring) this.isHelping = this.random() < share;
    this.wasFiring = isFiring;
    const isActive = { press: isPress, firing: isFiring, fighting: isFiring || isFighting, always: true }[
      active
    ];
    const error = isActive && this.isHelping ? this.smallestError(body, around) : undefined;
    if (!error) return [0, 0];
    const pull = (degrees: number): number => (degrees + noise * normal(this.random)) / smoothTicks;
    return [pull(error[0]), isYawOnly ? 0 : pull(error[1])];
  }

  private smallestError({ position, view }: Body, { arena, enemies }: Surroundings): Angles | undefined {
    const { fieldOfView, lagTicks, seesThroughWalls } = this.options;
    return enemies
      .filter((enemy) => seesThroughWalls || arena.isInSight(position, enemy.position))
      .map((enemy) => turnBetween(view, viewOnto(position, positionAgo(enemy, lagTicks))))
      .filter((error) => Math.hypot(...error) < fieldOfView)
      .sort((a, b) => Math.hypot(...a) - Math.hypot(...b))[0];
  }
}
