// The controller and input ids from controller-db/ that games bind most often.

export const DIGITAL_4_1 = { controllerID: 1, up: 1, down: 2, left: 3, right: 4, fire: 5 } as const;
export const PADDLE = { controllerID: 2, fire: 1, axis: 2 } as const;
export const GAMEPAD = { controllerID: 3, leftX: 1, leftY: 2, rightX: 3, rightY: 4, a: 7, b: 8 } as const;
export const WHEEL = {
  controllerID: 4,
  steering: 1,
  brake: 5,
  throttle: 6,
  a: 7,
  b: 8,
  shiftDown: 11,
  shiftUp: 12,
  clutch: 101,
  handbrake: 102,
} as const;
export const MOTION = {
  controllerID: 5,
  stickX: 1,
  stickY: 2,
  grip: 5,
  trigger: 6,
  a: 7,
  b: 8,
  accelerometer: 21,
  gyroscope: 22,
  orientation: 101,
  position: 102,
} as const;
