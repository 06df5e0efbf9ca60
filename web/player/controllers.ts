// The keyboard, the mouse and the Gamepad API, each as one of the table's controllers.
import type { ControllerReading } from '../../spg/client/input-sender.js';
import { DIGITAL_4_1, GAMEPAD, PADDLE } from '../../spg/game/controllers/standard.js';
import type { Controls } from '../../spg/game/game.js';
import { clamp } from '../../spg/game/layout.js';

interface Device {
  name: string;
  controllerID: number;
  read(): ControllerReading['values'];
}

const { up, down, left, right, fire } = DIGITAL_4_1;
/** The input for each physical key, whatever letter the keyboard's layout gives it. */
const KEYS: Record<string, number | undefined> = {
  ArrowUp: up,
  ArrowDown: down,
  ArrowLeft: left,
  ArrowRight: right,
  KeyW: up,
  KeyS: down,
  KeyA: left,
  KeyD: right,
  Space: fire,
};
/** Our Gamepad's input id for each button of the browser's standard mapping. */
const BUTTONS = [7, 8, 9, 10, 11, 12, 5, 6, 13, 14, 15, 16, 17, 18, 19, 20];
const TRIGGERS = [5, 6];
const DIRECTION_PAD = { up: 17, down: 18, left: 19, right: 20 };
const DEAD_ZONE = 0.12;
/** A device takes over when one of its inputs has moved this far. */
const TAKE_OVER_MOVE = 0.1;
const RUMBLE_MS = 120;

/** The gateway counts opposite directions together as a violation, so they cancel here. */
function cancelOpposites(
  values: ControllerReading['values'],
  opposites: [number, number][],
): ControllerReading['values'] {
  const isDown = (id: number): boolean => values.some(([inputID, value]) => inputID === id && value === 1);
  const clashing = opposites.filter((pair) => pair.every(isDown)).flat();
  return values.map(([inputID, value]) => [inputID, clashing.includes(inputID) ? 0 : value]);
}

export function isTyping({ target }: Event): boolean {
  return target instanceof HTMLInputElement && target.type === 'text';
}

function keyboard(): Device {
  const held = new Set<string>();
  // A key that is pressed and released between two readings still counts for one reading.
  const tapped = new Set<string>();
  addEventListener('keydown', (event) => {
    if (!KEYS[event.code] || isTyping(event) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    held.add(event.code);
    tapped.add(event.code);
  });
  addEventListener('keyup', (event) => held.delete(event.code) && event.preventDefault());
  addEventListener('blur', () => held.clear());
  return {
    name: 'Keyboard',
    controllerID: DIGITAL_4_1.controllerID,
    read() {
      const pressed = [...held, ...tapped].map((code) => KEYS[code]);
      tapped.clear();
      const values = [up, down, left, right, fire].map((id): [number, number] => [
        id,
        Number(pressed.includes(id)),
      ]);
      return cancelOpposites(values, [
        [up, down],
        [left, right],
      ]);
    },
  };
}

function mouse(canvas: HTMLElement): Device {
  let axis = 0;
  let isHeld = false;
  let wasTapped = false;
  canvas.addEventListener('pointermove', ({ clientY }) => {
    const { top, height } = canvas.getBoundingClientRect();
    axis = clamp((2 * (clientY - top)) / height - 1, -1, 1);
  });
  canvas.addEventListener('pointerdown', () => (isHeld = wasTapped = true));
  for (const name of ['pointerup', 'pointercancel', 'blur']) addEventListener(name, () => (isHeld = false));
  return {
    name: 'Mouse, as a paddle',
    controllerID: PADDLE.controllerID,
    read() {
      const isDown = isHeld || wasTapped;
      wasTapped = false;
      return [
        [PADDLE.fire, Number(isDown)],
        [PADDLE.axis, axis],
      ];
    },
  };
}

function firstPad(): Gamepad | undefined {
  // Some browsers offer the Gamepad API only on loopback and over HTTPS.
  const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad?.connected);
  return pads.find((pad) => pad?.mapping === 'standard') ?? pads[0] ?? undefined;
}

function gamepad(): Device {
  return {
    name: 'Gamepad',
    controllerID: GAMEPAD.controllerID,
    read() {
      const { axes = [], buttons = [] } = firstPad() ?? {};
      const sticks = [GAMEPAD.leftX, GAMEPAD.leftY, GAMEPAD.rightX, GAMEPAD.rightY].map(
        (id, at): [number, number] => {
          // The dead zone is round, so it takes both axes of a stick.
          const otherAxis = at ^ 1;
          const isPushed = Math.hypot(axes[at] ?? 0, axes[otherAxis] ?? 0) > DEAD_ZONE;
          return [id, isPushed ? clamp(axes[at] || 0, -1, 1) : 0];
        },
      );
      const pressed = BUTTONS.map((id, at): [number, number] => [
        id,
        TRIGGERS.includes(id) ? clamp(buttons[at]?.value || 0, 0, 1) : Number(buttons[at]?.pressed === true),
      ]);
      return cancelOpposites(
        [...sticks, ...pressed],
        [
          [DIRECTION_PAD.up, DIRECTION_PAD.down],
          [DIRECTION_PAD.left, DIRECTION_PAD.right],
        ],
      );
    },
  };
}

/** Reads the player's input from the device that they used last, among those that the game has bindings for. */
export class Controllers {
  /** `baseline` holds a device's values when it last took over, to tell movement from drift. */
  private readonly devices: { device: Device; baseline: ControllerReading['values'] }[];
  private active: Device;

  constructor(controls: Controls[], canvas: HTMLElement) {
    const all = [keyboard(), mouse(canvas), gamepad()];
    const bound = all.filter((device) => controls.some((each) => each.controllerID === device.controllerID));
    if (!bound[0]) throw new Error('This game binds neither a keyboard, a paddle nor a gamepad.');
    this.devices = bound.map((device) => ({ device, baseline: device.read() }));
    this.active = bound[0];
  }

  get name(): string {
    const isMissing = this.active.controllerID === GAMEPAD.controllerID && !firstPad();
    return isMissing ? 'Connect a gamepad, and press a button' : this.active.name;
  }

  read(): ControllerReading {
    const readings = this.devices.map(({ device }) => ({
      controllerID: device.controllerID,
      values: device.read(),
    }));
    this.devices.forEach((entry, index) => {
      const { values } = readings[index]!;
      const hasMoved = values.some(
        ([, value], at) => Math.abs(value - entry.baseline[at]![1]) > TAKE_OVER_MOVE,
      );
      if (!hasMoved) return;
      this.active = entry.device;
      entry.baseline = values;
    });
    return readings.find(({ controllerID }) => controllerID === this.active.controllerID)!;
  }

  rumble(strength: number): void {
    if (this.active.controllerID !== GAMEPAD.controllerID) return;
    const magnitude = clamp(strength || 0, 0, 1);
    const effect = { duration: RUMBLE_MS, strongMagnitude: magnitude, weakMagnitude: magnitude };
    firstPad()
      ?.vibrationActuator?.playEffect('dual-rumble', effect)
      .catch(() => undefined);
  }
}
