// The sliders, the switches and the figures beside the picture.
import type { LinkPreset } from '../../netcode/link-model.js';
import type { Techniques } from '../../spg/client/techniques.js';
import { byId, element } from '../common/dom.js';
import { isTyping } from './controllers.js';

export type Figures = Record<string, string>;
type Switch = keyof PlayerSettings;
export interface PlayerSettings extends Techniques {
  ghosts: boolean;
}

export const FIGURES_EVERY_MS = 500;

interface Slider {
  id: keyof LinkPreset;
  label: string;
  min: number;
  max: number;
  step: number;
  format: (value: number) => string;
}

interface SwitchSpec {
  label: string;
  hint: string;
  /** A switch with choices is a drop-down list, and any other is a checkbox. */
  choices?: [value: string | number, text: string][];
}

const SLIDERS: Slider[] = [
  { id: 'latencyMs', label: 'Latency', min: 0, max: 300, step: 5, format: (ms) => `${ms} ms a way` },
  { id: 'jitterMs', label: 'Jitter', min: 0, max: 100, step: 1, format: (ms) => `± ${ms} ms` },
  {
    id: 'lossRatio',
    label: 'Loss',
    min: 0,
    max: 0.5,
    step: 0.01,
    format: (ratio) => `${Math.round(100 * ratio)}%`,
  },
  { id: 'burstPackets', label: 'In bursts', min: 1, max: 30, step: 1, format: (packets) => `of ${packets}` },
];

const SWITCHES: Record<Switch, SwitchSpec> = {
  twin: {
    label: 'Twin (T)',
    hint: 'The twin stands in for your missing input. Otherwise the last one is repeated.',
  },
  ghosts: { label: 'Ghosts', hint: 'Shows where each method puts you while your input is missing.' },
  prediction: {
    label: 'Prediction',
    hint: 'Your input acts at once, and is applied again over each state of the server.',
  },
  localLag: { label: 'Local lag', hint: 'Your input is shown 100 ms late, so that less has to be undone.' },
  interpolation: {
    label: 'Interpolation',
    hint: 'The others are shown between two states, from a jitter buffer.',
  },
  lagCompensation: { label: 'Lag compensation', hint: 'Your shots are judged against what you saw.' },
  clockSync: { label: 'Clock sync', hint: 'Your client runs ahead, so that its input arrives in time.' },
  redundancy: { label: 'Redundant input', hint: 'Each packet repeats your last inputs.' },
  deltas: { label: 'Deltas', hint: 'A state is sent as what differs from the last one that you have.' },
  order: {
    label: 'Dead reckoning',
    hint: 'How the others go on when no state has come.',
    choices: [
      [0, 'Order 0: hold'],
      [1, 'Order 1: velocity'],
      [2, 'Order 2: acceleration'],
    ],
  },
  convergence: {
    label: 'Convergence',
    hint: 'How a wrong position is put right.',
    choices: [
      ['snap', 'Snap'],
      ['line', 'Line'],
      ['hermite', 'Hermite curve'],
    ],
  },
};

function bindShortcut(code: string, button: HTMLElement): void {
  addEventListener('keydown', (event) => {
    const isPlain = !event.repeat && !event.ctrlKey && !event.metaKey && !isTyping(event);
    if (event.code === code && isPlain) button.click();
  });
}

/** The sliders write straight into `conditions`. */
export function showLinkSliders(conditions: LinkPreset, cut: () => void): void {
  for (const { id, label, min, max, step, format } of SLIDERS) {
    const range = { min: String(min), max: String(max), step: String(step) };
    const slider = element('input', { id, type: 'range', ...range, value: String(conditions[id]) });
    const output = element('output', { value: format(conditions[id]) });
    slider.oninput = () => {
      conditions[id] = slider.valueAsNumber;
      output.value = format(conditions[id]);
    };
    byId('sliders').append(element('label', {}, label, slider, output));
  }
  byId('cut').onclick = cut;
  bindShortcut('KeyC', byId('cut'));
  byId('link').hidden = false;
}

function switchControl(settings: PlayerSettings, id: Switch): HTMLElement {
  const { label, hint, choices } = SWITCHES[id];
  const set = (value: unknown): void => void Object.assign(settings, { [id]: value });
  if (choices) {
    const options = choices.map(([value, text]) =>
      element('option', { selected: value === settings[id] }, text),
    );
    const list = element('select', { id }, ...options);
    list.onchange = () => set(choices[list.selectedIndex]![0]);
    return element('label', { title: hint }, label, list);
  }
  const checkbox = element('input', { id, type: 'checkbox', checked: settings[id] === true });
  checkbox.onchange = () => set(checkbox.checked);
  return element('label', { title: hint }, checkbox, label);
}

/** The switches write straight into `settings`. */
export function showSwitches(settings: PlayerSettings, ids = Object.keys(SWITCHES) as Switch[]): void {
  byId('techniques').append(...ids.map((id) => switchControl(settings, id)));
  bindShortcut('KeyT', byId('twin'));
  byId('switches').hidden = false;
}

export function showFigures(id: 'figures' | 'errors', figures: Figures): void {
  const cells = Object.entries(figures).flatMap(([name, value]) => [
    element('dt', {}, name),
    element('dd', {}, value),
  ]);
  byId(id).replaceChildren(...cells);
}

let hasFinalStatus = false;

/** Shows a status line. After a final one, later calls change nothing. */
export function showStatus(text: string, { isFinal = false } = {}): void {
  if (!hasFinalStatus && byId('status').textContent !== text) byId('status').textContent = text;
  hasFinalStatus ||= isFinal;
}
