// The ways in which games log the same play: axes, units, the zero and sense of each angle, and which columns exist.
import type { Layout } from '../../spg/game/layout.generated.js';
import type { PlayerState } from './match.js';
import { DEGREE } from './world.js';

export interface Conventions {
  /** With `none`, the game is seen from above, and has two axes. */
  up: 'y' | 'z' | 'none';
  unitsPerMetre: number;
  angles: 'degrees' | 'radians';
  /** Where a yaw of 0 points, in degrees from the first ground axis towards the second. */
  yawZero: number;
  /** With 1, yaw rises from the first ground axis towards the second. */
  yawSense: 1 | -1;
  /** With 1, pitch rises as the player looks up. */
  pitchSense: 1 | -1;
  /** The kind of the pitch column. A `wrapped` pitch is an angle from 0 to a full turn. */
  pitch: 'angle' | 'wrapped' | 'number' | 'input' | 'none';
  /** Without `inputs`, the shot is a 0/1 `state` column, or there is `none`. */
  controls: 'inputs' | 'state' | 'none';
}

export const DEFAULT_CONVENTIONS: Conventions = {
  up: 'y',
  unitsPerMetre: 1,
  angles: 'degrees',
  yawZero: 0,
  yawSense: 1,
  pitchSense: 1,
  pitch: 'angle',
  controls: 'inputs',
};

const DECIMALS = { position: 3, degrees: 3, radians: 5 };

function fullTurn({ angles }: Conventions): number {
  return angles === 'degrees' ? 360 : 2 * Math.PI;
}

export function shooterLayout(conventions: Conventions, tickRate: number): Layout {
  const { up, pitch, controls } = conventions;
  const period = fullTurn(conventions);
  const angle = { kind: 'angle', period, engine: 'behaviour' } as const;
  const position = { kind: 'position' } as const;
  const key = { kind: 'analogue', min: -1, max: 1 } as const;
  const buttons = { jump: { kind: 'digital' }, fire: { kind: 'digital', oneShot: true } } as const;
  return {
    name: 'shooter',
    tickRate,
    alive: 'alive',
    inputs: {
      ...(controls === 'inputs' && { forward: key, strafe: key, ...buttons }),
      ...(pitch === 'input' && { pitch: { kind: 'analogue', min: -period / 4, max: period / 4 } }),
    },
    state: {
      x: position,
      y: position,
      ...(up !== 'none' && { z: position }),
      yaw: angle,
      ...((pitch === 'angle' || pitch === 'wrapped') && { pitch: angle }),
      ...(pitch === 'number' && { pitch: { kind: 'number', engine: 'behaviour' } }),
      ...(controls === 'state' && { fire: { kind: 'number' } }),
      health: { kind: 'number', engine: 'rules' },
      alive: { kind: 'number', engine: 'rules' },
    },
  };
}

function round(value: number, decimals: number): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals + 0;
}

/** The value of every column that a layout may have, by name. */
export function loggedValues(conventions: Conventions, state: PlayerState): Record<string, number> {
  const { up, unitsPerMetre, angles, yawZero, yawSense, pitchSense } = conventions;
  const [x, side, height] = state.position.map((metres) => round(metres * unitsPerMetre, DECIMALS.position));
  const logged = (degrees: number): number =>
    round(angles === 'degrees' ? degrees : degrees * DEGREE, DECIMALS[angles]);
  const wrapped = (degrees: number): number => degrees - 360 * Math.floor(degrees / 360);
  const pitch = pitchSense * state.view[1];
  return {
    forward: state.forward,
    strafe: state.strafe,
    jump: Number(state.jump),
    fire: Number(state.fire),
    x: x!,
    y: up === 'y' ? height! : side!,
    z: up === 'y' ? side! : height!,
    yaw: logged(wrapped(yawSense * (state.view[0] - yawZero))),
    pitch: logged(conventions.pitch === 'wrapped' ? wrapped(pitch) : pitch),
    health: state.health,
    alive: Number(state.health > 0),
  };
}
