// A simulated hand on a mouse: ballistic flicks with a minimum-jerk profile, lagging pursuit, tremor and whole counts.
import type { Random } from '../../netcode/random.js';
import { logNormal, normal, uniform } from './distributions.js';
import type { Angles } from './world.js';

export interface Skill {
  /** From seeing a new target to starting to move, in seconds. */
  reactionSeconds: number;
  /** How old the picture is that pursuit follows, in seconds. */
  pursuitDelaySeconds: number;
  /** The share of a target's angular speed that pursuit matches. */
  pursuitGain: number;
  /** The slope of Fitts's law. */
  secondsPerBit: number;
  /** The standard deviation of a flick's length, as a share of it. */
  flickError: number;
  /** In degrees a second. */
  tremor: number;
  degreesPerCount: number;
}

interface Flick {
  turn: Angles;
  seconds: number;
  elapsed: number;
}

const SHORTEST_FLICK_SECONDS = 0.05;
/** The time constants with which the hand takes up a new speed, and with which tremor changes. */
const INERTIA_SECONDS = 0.04;
const TREMOR_SECONDS = 0.03;
/** Tremor grows by this share of the hand's speed. */
const SPEED_NOISE = 0.08;

/** `level` runs from 0, a beginner, to 1, who is as quick and exact as a professional. */
export function skillAt(level: number, random: Random): Skill {
  const between = (worst: number, best: number): number => worst + level * (best - worst);
  return {
    reactionSeconds: between(0.4, 0.15),
    pursuitDelaySeconds: between(0.24, 0.1),
    pursuitGain: between(0.6, 0.97),
    secondsPerBit: between(0.06, 0.018),
    flickError: between(0.2, 0.04),
    tremor: between(2.5, 0.6),
    degreesPerCount: 0.022 * uniform(random, 0.8, 4),
  };
}

/** The share of a minimum-jerk movement that is done at a share of its time. */
function minimumJerk(share: number): number {
  const time = Math.min(1, share);
  return time ** 3 * (10 - 15 * time + 6 * time ** 2);
}

export class Hand {
  private flick: Flick | undefined;
  private readonly speed: Angles = [0, 0];
  private readonly tremor: Angles = [0, 0];
  /** Movement of less than a count, which the mouse has not reported yet. */
  private readonly remainder: Angles = [0, 0];

  constructor(
    private readonly skill: Skill,
    private readonly random: Random,
  ) {}

  /** The time until the flick ends, which is 0 if there is none. */
  get busySeconds(): number {
    return this.flick ? Math.max(0, this.flick.seconds - this.flick.elapsed) : 0;
  }

  /** Starts a flick, which tends to fall a little short. `slowness` multiplies its time. */
  startFlick([yaw, pitch]: Angles, slowness = 1): void {
    const { skill, random } = this;
    const along = 1 + skill.flickError * (normal(random) - 0.3);
    const across = (skill.flickError / 3) * normal(random);
    const bits = Math.log2(1 + Math.hypot(yaw, pitch) / 2);
    this.flick = {
      turn: [along * yaw - across * pitch, along * pitch + across * yaw],
      seconds: slowness * logNormal(random, SHORTEST_FLICK_SECONDS + skill.secondsPerBit * bits, 0.15),
      elapsed: 0,
    };
  }

  /** Returns one tick's turn, while the hand pursues at `pursuit` degrees a second. */
  move(pursuit: Angles, seconds: number): Angles {
    const { skill, speed, tremor, remainder, flick } = this;
    const flicked = flick
      ? minimumJerk((flick.elapsed + seconds) / flick.seconds) - minimumJerk(flick.elapsed / flick.seconds)
      : 0;
    if (flick) flick.elapsed += seconds;
    const kept = Math.exp(-seconds / TREMOR_SECONDS);
    const turnOn = (axis: 0 | 1): number => {
      speed[axis] += (1 - Math.exp(-seconds / INERTIA_SECONDS)) * (pursuit[axis] - speed[axis]);
      tremor[axis] = kept * tremor[axis] + Math.sqrt(1 - kept ** 2) * normal(this.random);
      const meant = speed[axis] * seconds + flicked * (flick?.turn[axis] ?? 0);
      remainder[axis] += meant + tremor[axis] * (skill.tremor * seconds + SPEED_NOISE * Math.abs(meant));
      const turn = Math.round(remainder[axis] / skill.degreesPerCount) * skill.degreesPerCount;
      remainder[axis] -= turn;
      return turn;
    };
    return [turnOn(0), turnOn(1)];
  }
}
