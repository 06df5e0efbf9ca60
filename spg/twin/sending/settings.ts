// What a sender and its receivers must agree on. It is plain data, so it can go to a receiver as JSON.
import type { ColumnSpec } from '../../game/columns.js';
import type { ParsedJson } from '../../game/parsed-json.js';
import type { RowFormat } from '../history/row-format.js';
import { SENDING_VERSION } from './packet.js';
import type { SendingTwin } from './predict-paths.js';

interface CommonSettings {
  /** The version of the settings and of the packets, which is 1. */
  version: typeof SENDING_VERSION;
  /** An update is sent when the receiver would be further than this from the true position. */
  threshold: number;
  /** An update is sent after this many ticks in any case, which makes up for a lost one. */
  heartbeatTicks: number;
  /** Positions are rounded to multiples of this. */
  quantum: number;
  /** Positions are counted from this point, so those near it take the fewest bits. */
  origin: number[];
  /** The furthest knot or row is rounded more coarsely than the nearest, by this multiple of its step. */
  growth: number;
  /** Whether the path between knots or rows is curved, or straight. */
  isSmooth: boolean;
}

export interface PathSettings extends CommonSettings {
  /** The packet holds the path that the sender's twin predicts. */
  form: 'path';
  /** The ticks after the update at which the packet holds a position. */
  knots: number[];
  /** Where constant acceleration is within this share of the twin's radius of its path, the sender takes that instead. */
  snapShare: number;
}

export interface WindowSettings extends CommonSettings {
  /** The packet holds recent rows, from which the receiver's twin predicts. */
  form: 'window';
  /** The version of the model that both ends run. */
  model: string | null;
  /** The earlier rows that the packet holds, counted back from the newest. */
  rowsBack: number[];
  /** Their positions are rounded to multiples of this. */
  pastQuantum: number;
  /** The other columns that the packet holds. A number is rounded to multiples of its `step`. */
  columns: { name: string; step: number }[];
}

export const SENDING_FORMS = ['path', 'window'] as const;
export type SendingSettings = PathSettings | WindowSettings;
/** Only the threshold must be given. The default form is `path`. */
export type SendingOptions = { threshold: number } & Partial<ParsedJson<SendingSettings>>;

/** The default knots, in sixtieths of the heartbeat. */
const DEFAULT_KNOTS = [3, 6, 9, 18, 30];
const DEFAULT_QUANTUM_SHARE = 1 / 8;
const MAX_LIST_LENGTH = 64;
/** By default an analogue input's range has this many steps, and a full turn that many. */
const DEFAULT_STEPS = { analogue: 16, angle: 512 };
const DEFAULT_NUMBER_STEP = 1 / 4;

/** Turns sixtieths of the heartbeat into distinct whole ticks. */
export function knotsInTicks(sixtieths: number[], heartbeatTicks: number): number[] {
  return [...new Set(sixtieths.map((share) => Math.max(1, Math.round((share * heartbeatTicks) / 60))))];
}

/** One second, which is also how far ahead the twin is trained to predict. */
export function defaultHeartbeatTicks({ layout }: RowFormat): number {
  return Math.ceil(layout.tickRate);
}

export function defaultStep({ kind, period, input }: ColumnSpec): number {
  if (kind === 'analogue') return (input!.max - input!.min) / DEFAULT_STEPS.analogue;
  if (kind === 'angle') return period / DEFAULT_STEPS.angle;
  return kind === 'number' ? DEFAULT_NUMBER_STEP : 1;
}

function check(isValid: boolean, name: string, value: unknown, remedy: string): void {
  const shown = typeof value === 'number' ? String(value) : JSON.stringify(value);
  if (!isValid) throw new RangeError(`${name}: is ${shown}. ${remedy}`);
}

function checkPositive(name: string, value: number): void {
  check(Number.isFinite(value) && value > 0, name, value, 'Give a number above 0.');
}

function checkNotNegative(name: string, value: number): void {
  check(Number.isFinite(value) && value >= 0, name, value, 'Give a number of at least 0.');
}

function checkRising(name: string, values: number[], max: number): void {
  const isRising =
    Array.isArray(values) &&
    values.length > 0 &&
    values.length <= MAX_LIST_LENGTH &&
    values.every((value, at) => Number.isInteger(value) && value > (values[at - 1] ?? 0) && value <= max);
  check(isRising, name, values, `Give 1 to ${MAX_LIST_LENGTH} rising whole numbers, from 1 to ${max}.`);
}

function checkIsObject(name: string, value: unknown, remedy: string): void {
  if (typeof value === 'string')
    throw new TypeError(`${name}: is text. If it is JSON, give JSON.parse of it.`);
  if (typeof value !== 'object' || value === null)
    throw new TypeError(`${name}: is ${String(value)}. ${remedy}`);
}

/** Gives the settings back with their exact type, or throws an error that names the first one which is wrong. */
export function checkSettings(given: ParsedJson<SendingSettings>): SendingSettings {
  checkIsObject('settings', given, "Give the sender's `settings`.");
  const settings = given as SendingSettings;
  const { version, form, threshold, heartbeatTicks, quantum, origin, growth, isSmooth } = settings;
  check(
    Object.is(version, SENDING_VERSION),
    'version',
    version,
    `This library reads version ${SENDING_VERSION}.`,
  );
  check(SENDING_FORMS.includes(form), 'form', form, 'Give "path" or "window".');
  checkPositive('threshold', threshold);
  const isWhole = Number.isInteger(heartbeatTicks) && heartbeatTicks > 0 && heartbeatTicks < 2 ** 31;
  check(isWhole, 'heartbeatTicks', heartbeatTicks, 'Give a whole number above 0.');
  const isPoint = Array.isArray(origin) && origin.length > 0 && origin.every(Number.isFinite);
  check(isPoint, 'origin', origin, 'Give a number for each position column.');
  checkPositive('quantum', quantum);
  const maxQuantum = (2 * threshold) / Math.sqrt(origin.length);
  check(
    quantum <= maxQuantum,
    'quantum',
    quantum,
    `Above ${maxQuantum}, rounding alone can exceed the threshold.`,
  );
  checkNotNegative('growth', growth);
  check(typeof isSmooth === 'boolean', 'isSmooth', isSmooth, 'Give true or false.');
  if (settings.form === 'path') {
    checkRising('knots', settings.knots, 2 ** 31);
    checkNotNegative('snapShare', settings.snapShare);
    return settings;
  }
  checkRising('rowsBack', settings.rowsBack, MAX_LIST_LENGTH);
  checkPositive('pastQuantum', settings.pastQuantum);
  check(Array.isArray(settings.columns), 'columns', settings.columns, 'Give a list of { name, step }.');
  settings.columns.forEach(({ step }, at) => checkPositive(`columns[${at}].step`, step));
  return settings;
}

/** Fills in the defaults for a twin's game, and checks the result. */
export function completeSettings(twin: SendingTwin, options: SendingOptions): SendingSettings {
  if (!twin?.format) throw new TypeError('twin: give what loadTwin returns.');
  checkIsObject('options', options, 'Give at least a threshold, as in { threshold: 0.25 }.');
  const { format, version } = twin;
  if (format.axes.length === 0)
    throw new RangeError('The game has no position column, so there is nothing to send.');
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const { threshold, heartbeatTicks = defaultHeartbeatTicks(format) } = options;
  const { quantum = threshold * DEFAULT_QUANTUM_SHARE } = options;
  const common = {
    version: SENDING_VERSION,
    threshold,
    heartbeatTicks,
    quantum,
    origin: format.axes.map(() => 0),
  } as const;
  const defaults: SendingSettings =
    options.form === 'window'
      ? {
          ...common,
          form: 'window',
          growth: 0,
          isSmooth: false,
          model: version ?? null,
          rowsBack: [1, 2, 4],
          pastQuantum: quantum / 4,
          columns: format.columns
            .filter(({ kind }) => kind !== 'position' && kind !== 'digital')
            .map((spec) => ({ name: spec.name, step: defaultStep(spec) })),
        }
      : {
          ...common,
          form: 'path',
          growth: 20,
          isSmooth: true,
          snapShare: 0.1,
          knots: knotsInTicks(DEFAULT_KNOTS, heartbeatTicks),
        };
  const unknown = Object.keys(given).find((name) => !(name in defaults));
  if (unknown !== undefined)
    throw new RangeError(
      `${unknown}: the ${defaults.form} form has no such setting. It has: ${Object.keys(defaults).join(', ')}.`,
    );
  const settings = checkSettings({ ...defaults, ...given });
  const axisCount = format.axes.length;
  check(
    settings.origin.length === axisCount,
    'origin',
    settings.origin,
    `Give ${axisCount} numbers, one for each position column.`,
  );
  return settings;
}

/** The settings that decide what a packet means, in a spelling that does not depend on the order of their keys. */
export function describeCoding(settings: SendingSettings): string {
  const { form, quantum, origin, growth, isSmooth } = settings;
  const own =
    settings.form === 'path'
      ? settings.knots
      : [
          settings.model,
          settings.rowsBack,
          settings.pastQuantum,
          settings.columns.map(({ name, step }) => [name, step]),
        ];
  return JSON.stringify([form, quantum, origin, growth, isSmooth, own]);
}
