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
/** By a key's place, whatever its letter. */
const KEYS: Record<string, number | undefined> = {
  ...{ ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right },
  ...{ KeyW: up, KeyS: down, KeyA: left, KeyD: right, Space: fire },
};
/** The Gamepad's input for each button of the standard mapping. 5 and 6 are the triggers. */
const BUTTONS = [7, 8, 9, 10, 11, 12, 5, 6, 13, 14, 15, 16, 17, 18, 19, 20];
const TRIGGERS = [5, 6];
const DEAD_ZONE = 0.12;
/** A device takes over when one of its inputs has moved this far. */
const WAKING = 0.1;
const RUMBLE_MS = 120;

/** The gateway counts opposite directions together as an offence, so they cancel here. */
function cancelled(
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
  // A tap between two readings still counts for one.
  const [held, tapped] = [new Set<string>(), new Set<string>()];
  addEventListener('keydown', (event) => {
    if (!KEYS[event.code] || isTyping(event) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    for (const keys of [held, tapped]) keys.add(event.code);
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
      return cancelled(values, [
        [up, down],
        [left, right],
      ]);
    },
  };
}

function mouse(canvas: HTMLElement): Device {
  let [axis, isHeld, wasTapped] = [0, false, false];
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
  // Some browsers have it only on loopback and over HTTPS.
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
          const isPushed = Math.hypot(axes[at] ?? 0, axes[at ^ 1] ?? 0) > DEAD_ZONE;
          return [id, isPushed ? clamp(axes[at] || 0, -1, 1) : 0];
        },
      );
      const pressed = BUTTONS.map((id, at): [number, number] => [
        id,
        TRIGGERS.includes(id) ? clamp(buttons[at]?.value || 0, 0, 1) : Number(buttons[at]?.pressed === true),
      ]);
      return cancelled(
        [...sticks, ...pressed],
        [
          [17, 18],
          [19, 20],
        ],
      );
    },
  };
}

/** Of the devices that the game binds, the one that was touched last plays. */
export class Controllers {
  private readonly devices: { device: Device; rest: ControllerReading['values'] }[];
  private active: Device;

  constructor(controls: Controls[], canvas: HTMLElement) {
    const all = [keyboard(), mouse(canvas), gamepad()];
    const bound = all.filter((device) => controls.some((each) => each.controllerID === device.controllerID));
    if (!bound[0]) throw new Error('This game binds neither a keyboard, a paddle nor a gamepad.');
    this.devices = bound.map((device) => ({ device, rest: device.read() }));
    this.active = bound[0];
  }

  get name(): string {
    const isMissing = this.active.controllerID === GAMEPAD.controllerID && !firstPad();
    return isMissing ? 'Connect a gamepad, and press a button' : this.active.name;
  }

  read(): ControllerReading {
    const readings = this.devices.map((entry) => {
      const values = entry.device.read();
      if (values.some(([, value], at) => Math.abs(value - entry.rest[at]![1]) > WAKING))
        [this.active, entry.rest] = [entry.device, values];
      return { controllerID: entry.device.controllerID, values };
    });
    return readings.find(({ controllerID }) => controllerID === this.active.controllerID)!;
  }

  rumble(strength: number): void {
    if (this.active.controllerID !== GAMEPAD.controllerID) return;
    const size = clamp(strength || 0, 0, 1);
    const effect = { duration: RUMBLE_MS, strongMagnitude: size, weakMagnitude: size };
    firstPad()
      ?.vibrationActuator?.playEffect('dual-rumble', effect)
      .catch(() => undefined);
  }
}
