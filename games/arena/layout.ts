import {
  columnsByName,
  type Controls,
  DIGITAL_4_1,
  type Frame,
  GAMEPAD,
  type Layout,
} from '../../spg/game/index.js';

export const LAYOUT = {
  name: 'arena',
  tickRate: 60,
  alive: 'alive',
  inputs: {
    moveX: { kind: 'analogue', min: -1, max: 1 },
    moveY: { kind: 'analogue', min: -1, max: 1 },
    fire: { kind: 'digital', oneShot: true },
  },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    vx: { kind: 'number', engine: 'physics' },
    vy: { kind: 'number', engine: 'physics' },
    thrustX: { kind: 'number', engine: 'behaviour' },
    thrustY: { kind: 'number', engine: 'behaviour' },
    aimX: { kind: 'number', engine: 'behaviour' },
    aimY: { kind: 'number', engine: 'behaviour' },
    cooldown: { kind: 'number', engine: 'behaviour' },
    action: { kind: 'category', engine: 'behaviour' },
    health: { kind: 'number', engine: 'rules' },
    score: { kind: 'number', engine: 'rules' },
    alive: { kind: 'category', engine: 'rules' },
    respawnIn: { kind: 'number', engine: 'rules' },
    /** How far inside the play area the actor is. */
    margin: { kind: 'number', engine: 'rules' },
    isCpu: { kind: 'category' },
  },
} as const satisfies Layout;

export const READS = {
  behaviour: [
    'moveX',
    'moveY',
    'fire',
    'x',
    'y',
    'aimX',
    'aimY',
    'cooldown',
    'health',
    'alive',
    'margin',
    'isCpu',
  ],
  physics: ['x', 'y', 'vx', 'vy', 'thrustX', 'thrustY', 'alive', 'shot'],
  rules: ['x', 'y', 'health', 'score', 'alive', 'respawnIn', 'isCpu'],
};

/** The actors' state, as one typed array for each column. */
export type Actors = Record<keyof typeof LAYOUT.state, Float32Array>;

export function actorsOf(frame: Frame): Actors {
  return columnsByName(frame.actors);
}

/** The values of the `action` column. */
export const Action = { idle: 0, move: 1, chase: 2, flee: 3, retreat: 4 } as const;

export const CONTROLS: Controls[] = [
  {
    controllerID: GAMEPAD.controllerID,
    bindings: [
      { inputID: GAMEPAD.leftX, input: 'moveX' },
      { inputID: GAMEPAD.leftY, input: 'moveY' },
      { inputID: GAMEPAD.a, input: 'fire' },
    ],
  },
  {
    controllerID: DIGITAL_4_1.controllerID,
    bindings: [
      { inputID: DIGITAL_4_1.left, input: 'moveX', scale: -1 },
      { inputID: DIGITAL_4_1.right, input: 'moveX' },
      { inputID: DIGITAL_4_1.up, input: 'moveY', scale: -1 },
      { inputID: DIGITAL_4_1.down, input: 'moveY' },
      { inputID: DIGITAL_4_1.fire, input: 'fire' },
    ],
  },
];

// Lengths are in map units, and times in ticks.
export const RADIUS = 14;
export const TOP_SPEED = 4;
/** With the pushes of a crowd and a wall, an actor moves at most this far in a tick. */
export const LONGEST_STEP = 3 * RADIUS;
/** Each tick, the velocity moves this share of the way to the one that the stick asks for. */
export const RESPONSE = 0.2;
export const SHOT_RADIUS = 3;
export const SHOT_SPEED = 12;
export const SHOT_TICKS = 45;
export const SHOT_DAMAGE = 20;
export const COOLDOWN_TICKS = 15;
export const FULL_HEALTH = 100;
export const RESPAWN_TICKS = 90;
/** How far bots and CPU actors look for a target. */
export const SIGHT = 400;
