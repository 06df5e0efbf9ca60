// A simulated person: whom they fight, where they go and look, and when they fire.
import type { Random } from '../../netcode/random.js';
import { logNormal, normal, uniform } from './distributions.js';
import { Hand, type Skill } from './hand.js';
import {
  type Angles,
  type Arena,
  type Body,
  BODY_RADIUS,
  type Controls,
  DEGREE,
  groundDistance,
  positionAgo,
  turnBetween,
  type Vector,
  viewOnto,
} from './world.js';

/** What a person can act on in a tick. */
export interface Surroundings {
  arena: Arena;
  /** The living enemies, seen or not. */
  enemies: Body[];
  tickSeconds: number;
  nowSeconds: number;
}

export interface Action extends Controls {
  turn: Angles;
  /** Whether the person is going for a target. */
  isFighting: boolean;
}

const HALF_FIELD_OF_VIEW = 52;
const SIGHT_METRES = 35;
const HEARING_METRES = 14;
const JUMPS_A_SECOND = 0.2;
/** A person fires when they expect to be within this many of the target's radii. */
const FIRE_RADII = 1.6;
/** People know their own movement, so they make up for it after only this long. */
const OWN_MOTION_DELAY_SECONDS = 0.03;

export class Person {
  private readonly hand: Hand;
  private readonly keys = { forward: 0, strafe: 0 };
  /** The earliest time of the next flick, change of keys, press of Fire and release of it. */
  private readonly due = { flick: 0, keys: 0, press: 0, release: 0 };
  /** The usual time for which this person holds Fire. Some tap, and some spray. */
  private readonly burstSeconds: number;
  private target: Body | undefined;
  private reactsAtSeconds = 0;
  private waypoint: Vector | undefined;

  constructor(
    private readonly body: Body,
    private readonly skill: Skill,
    private readonly random: Random,
  ) {
    this.hand = new Hand(skill, random);
    this.burstSeconds = uniform(random, 0.07, 0.35);
  }

  act(around: Surroundings): Action {
    const { nowSeconds, tickSeconds } = around;
    this.chooseTarget(around);
    const target = nowSeconds >= this.reactsAtSeconds ? this.target : undefined;
    let pursuit: Angles = [0, 0];
    if (target) pursuit = this.fight(target, around);
    else this.roam(around);
    return {
      ...this.keys,
      jump: this.random() < JUMPS_A_SECOND * tickSeconds,
      fire: nowSeconds < this.due.release,
      turn: this.hand.move(pursuit, tickSeconds),
      isFighting: target !== undefined,
    };
  }

  private chooseTarget({ arena, enemies, nowSeconds }: Surroundings): void {
    const { position, view } = this.body;
    const isSeen = (enemy: Body): boolean =>
      groundDistance(position, enemy.position) < SIGHT_METRES &&
      Math.abs(turnBetween(view, viewOnto(position, enemy.position))[0]) < HALF_FIELD_OF_VIEW &&
      arena.isInSight(position, enemy.position);
    if (this.target && enemies.includes(this.target) && isSeen(this.target)) return;
    this.target = enemies.find(isSeen);
    if (!this.target) return;
    this.reactsAtSeconds = nowSeconds + logNormal(this.random, this.skill.reactionSeconds, 0.15);
    this.due.flick = this.reactsAtSeconds;
  }

  /** The view onto where the target should be in `aheadSeconds`, from a picture that is some time old. */
  private expectedView(target: Body, aheadSeconds: number, tickSeconds: number): Angles {
    const { pursuitDelaySeconds, pursuitGain } = this.skill;
    const extrapolate = (body: Body, delaySeconds: number): Vector => {
      const delay = Math.round(delaySeconds / tickSeconds);
      const seen = positionAgo(body, delay);
      const before = positionAgo(body, delay + 1);
      // A step of over a metre is a respawn, which has no velocity.
      const ticks = groundDistance(before, seen) > 1 ? 0 : pursuitGain * (delay + aheadSeconds / tickSeconds);
      return seen.map((value, axis) => value + ticks * (value - before[axis]!)) as Vector;
    };
    return viewOnto(
      extrapolate(this.body, OWN_MOTION_DELAY_SECONDS),
      extrapolate(target, pursuitDelaySeconds),
    );
  }

  /** Flicks at the target, fires and dodges. Returns the speed of pursuit. */
  private fight(target: Body, { nowSeconds, tickSeconds }: Surroundings): Angles {
    const { body, hand, due, random, skill } = this;
    const expected = this.expectedView(target, 0, tickSeconds);
    const error = turnBetween(body.view, expected);
    const radius = BODY_RADIUS / groundDistance(body.position, target.position) / DEGREE;
    const radiiOff = Math.hypot(error[0], error[1] / 2) / radius;
    if (nowSeconds >= due.flick && hand.busySeconds === 0 && radiiOff > 0.4) {
      hand.startFlick(error);
      due.flick = nowSeconds + hand.busySeconds + logNormal(random, skill.pursuitDelaySeconds / 2, 0.3);
    }
    // The better a person is, the more often they fire as a flick ends, without waiting to see where it did.
    const isFlickShot =
      hand.busySeconds > 0 && hand.busySeconds <= tickSeconds && random() < skill.pursuitGain - 0.5;
    if (nowSeconds >= due.press && (isFlickShot || radiiOff < FIRE_RADII)) {
      due.release = nowSeconds + logNormal(random, this.burstSeconds, 0.3);
      due.press = due.release + logNormal(random, 0.25, 0.5);
    }
    if (nowSeconds >= due.keys) {
      this.keys.strafe = random() < 0.25 ? 0 : -this.keys.strafe || Math.sign(random() - 0.5);
      this.keys.forward = Math.round(uniform(random, -0.7, 0.9));
      due.keys = nowSeconds + logNormal(random, 0.45, 0.5);
    }
    const step = turnBetween(expected, this.expectedView(target, tickSeconds, tickSeconds));
    return [step[0] / tickSeconds, step[1] / tickSeconds];
  }

  /** Runs between waypoints, looks about, and pre-aims at enemies who can be heard. */
  private roam({ arena, enemies, nowSeconds }: Surroundings): void {
    const { body, hand, due, random } = this;
    if (!this.waypoint || groundDistance(body.position, this.waypoint) < 3)
      this.waypoint = arena.randomPlace();
    const [ahead] = viewOnto(body.position, this.waypoint);
    if (nowSeconds >= due.keys) {
      const [offCourse] = turnBetween(body.view, [ahead, 0]);
      const isMoving = random() < 0.85;
      this.keys.forward = isMoving ? Math.round(Math.cos(offCourse * DEGREE)) : 0;
      this.keys.strafe = isMoving ? Math.round(Math.sin(offCourse * DEGREE)) : 0;
      due.keys = nowSeconds + logNormal(random, 0.4, 0.4);
    }
    if (nowSeconds < due.flick || hand.busySeconds > 0) return;
    const heard = enemies.find(({ position }) => groundDistance(body.position, position) < HEARING_METRES);
    const glance = random() < 0.2 ? 70 : 8;
    const yaw =
      heard && random() < 0.5
        ? viewOnto(body.position, heard.position)[0] + 10 * normal(random)
        : ahead + glance * normal(random);
    hand.startFlick(turnBetween(body.view, [yaw, 3 * normal(random) - 1]), uniform(random, 1, 2.5));
    due.flick = nowSeconds + hand.busySeconds + logNormal(random, 0.3, 0.6);
  }
}
