import {
  columnsByName,
  type Controls,
  DIGITAL_4_1,
  type Frame,
  GAMEPAD,
  type Layout,
  PADDLE,
} from '../../spg/game/index.js';

export const LAYOUT = {
  name: 'pong',
  tickRate: 60,
  inputs: {
    /** The paddle's target, from -1 at the top of the viewport to 1 at its bottom. */
    aim: { kind: 'analogue', min: -1, max: 1 },
    serve: { kind: 'digital', oneShot: true },
    up: { kind: 'digital' },
    down: { kind: 'digital' },
  },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    vy: { kind: 'number', engine: 'physics' },
    /** The velocity that the player asks for. */
    drive: { kind: 'number', engine: 'behaviour' },
    /** Keys leave the aim at 0, which must not pull their paddle back to the middle. */
    usesKeys: { kind: 'category', engine: 'behaviour' },
    score: { kind: 'number', engine: 'rules' },
    wins: { kind: 'number', engine: 'rules' },
  },
} as const satisfies Layout;

export function paddlesOf(frame: Frame): Record<keyof typeof LAYOUT.state, Float32Array> {
  return columnsByName(frame.actors);
}

export function inputsOf(frame: Frame): Record<keyof typeof LAYOUT.inputs, Float32Array> {
  return columnsByName(frame.inputs);
}

const DIRECTION_PAD = { up: 17, down: 18 };

export const CONTROLS: Controls[] = [
  {
    controllerID: PADDLE.controllerID,
    bindings: [
      { inputID: PADDLE.axis, input: 'aim' },
      { inputID: PADDLE.fire, input: 'serve' },
    ],
  },
  {
    controllerID: GAMEPAD.controllerID,
    bindings: [
      { inputID: GAMEPAD.leftY, input: 'up', scale: -1.5 },
      { inputID: GAMEPAD.leftY, input: 'down', scale: 1.5 },
      { inputID: DIRECTION_PAD.up, input: 'up' },
      { inputID: DIRECTION_PAD.down, input: 'down' },
      { inputID: GAMEPAD.rightY, input: 'aim' },
      { inputID: GAMEPAD.a, input: 'serve' },
    ],
  },
  {
    controllerID: DIGITAL_4_1.controllerID,
    bindings: [
      { inputID: DIGITAL_4_1.up, input: 'up' },
      { inputID: DIGITAL_4_1.down, input: 'down' },
      { inputID: DIGITAL_4_1.fire, input: 'serve' },
    ],
  },
];
