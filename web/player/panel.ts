// The sliders, the switches and the figures beside the picture.
import type { LinkPreset } from '../../netcode/link-model.js';
import type { Techniques } from '../../spg/client/techniques.js';
import { byId, element } from '../common/dom.js';
import { isTyping } from './controllers.js';

export type Figures = Record<string, string>;
export type Switch = keyof PlayerSettings;
export interface PlayerSettings extends Techniques {
  ghosts: boolean;
}

const SLIDERS: [
  keyof LinkPreset,
  string,
  min: number,
  max: number,
  step: number,
  (value: number) => string,
][] = [
  ['latencyMs', 'Latency', 0, 300, 5, (ms) => `${ms} ms a way`],
  ['jitterMs', 'Jitter', 0, 100, 1, (ms) => `± ${ms} ms`],
  ['lossRatio', 'Loss', 0, 0.5, 0.01, (ratio) => `${Math.round(100 * ratio)}%`],
  ['burstPackets', 'In bursts', 1, 30, 1, (packets) => `of ${packets}`],
];

const SWITCHES: Record<Switch, [label: string, hint: string, choices?: [string | number, string][]]> = {
  twin: ['Twin (T)', 'The twin stands in for your missing input. Otherwise the last one is repeated.'],
  ghosts: ['Ghosts', 'Shows where each method puts you while your input is missing.'],
  prediction: ['Prediction', 'Your input acts at once, and is applied again over each state of the server.'],
  localLag: ['Local lag', 'Your input is shown 100 ms late, so that less has to be undone.'],
  interpolation: ['Interpolation', 'The others are shown between two states, from a jitter buffer.'],
  lagCompensation: ['Lag compensation', 'Your shots are judged against what you saw.'],
  clockSync: ['Clock sync', 'Your client runs ahead, so that its input arrives in time.'],
  redundancy: ['Redundant input', 'Each packet repeats your last inputs.'],
  deltas: ['Deltas', 'A state is sent as what differs from the last one that you have.'],
  order: [
    'Dead reckoning',
    'How the others go on when no state has come.',
    [
      [0, 'Order 0: hold'],
      [1, 'Order 1: velocity'],
      [2, 'Order 2: acceleration'],
    ],
  ],
  convergence: [
    'Convergence',
    'How a wrong position is put right.',
    [
      ['snap', 'Snap'],
      ['line', 'Line'],
      ['hermite', 'Hermite curve'],
    ],
  ],
};

function onKey(code: string, button: HTMLElement): void {
  addEventListener('keydown', (event) => {
    const isPlain = !event.repeat && !event.ctrlKey && !event.metaKey && !isTyping(event);
    if (event.code === code && isPlain) button.click();
  });
}

export function showLinkSliders(faults: LinkPreset, cut: () => void): void {
  for (const [id, label, min, max, step, describe] of SLIDERS) {
    const [range, value] = [{ min: String(min), max: String(max), step: String(step) }, String(faults[id])];
    const slider = element('input', { id, type: 'range', ...range, value });
    const output = element('output', { value: describe(faults[id]) });
    slider.oninput = () => (output.value = describe((faults[id] = slider.valueAsNumber)));
    byId('faults').append(element('label', {}, label, slider, output));
  }
  byId('cut').onclick = cut;
  onKey('KeyC', byId('cut'));
  byId('link').hidden = false;
}

export function showSwitches(settings: PlayerSettings, ids = Object.keys(SWITCHES) as Switch[]): void {
  for (const id of ids) {
    const [label, title, choices] = SWITCHES[id];
    const set = (value: unknown): void => void Object.assign(settings, { [id]: value });
    const options = choices?.map(([value, text]) =>
      element('option', { selected: value === settings[id] }, text),
    );
    const list = element(
      'select',
      { id, onchange: () => set(choices![list.selectedIndex]![0]) },
      ...(options ?? []),
    );
    const box = element('input', { id, type: 'checkbox', checked: settings[id] === true });
    box.onchange = () => set(box.checked);
    byId('techniques').append(element('label', { title }, ...(choices ? [label, list] : [box, label])));
  }
  onKey('KeyT', byId('twin'));
  byId('switches').hidden = false;
}

export function showFigures(id: 'figures' | 'errors', figures: Figures): void {
  const cells = Object.entries(figures).flatMap(([name, value]) => [
    element('dt', {}, name),
    element('dd', {}, value),
  ]);
  byId(id).replaceChildren(...cells);
}

let isStuck = false;

/** A final one stays, whatever is said after it. */
export function showStatus(text: string, isFinal = false): void {
  if (!isStuck && byId('status').textContent !== text) byId('status').textContent = text;
  isStuck ||= isFinal;
}
