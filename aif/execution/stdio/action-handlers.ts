// Maps each action of the stdio protocol to its call of the SDK.
import { asBuffer } from '../../communication/codec/bytes.js';
import type { AimNode } from '../../metadata/graph.js';
import { InputError, suggest } from '../../platform/errors.js';
import type { KeyValueStore } from '../../storage/storage.js';
import type { Aim } from '../aim.js';
import type { Timer } from '../clock.js';
import type { Action } from './action.js';
import { readMessage } from './json-form.js';

export type ActionHandlers = Record<string, (action: Action) => unknown>;
export type RequestHandlers = Record<string, (action: Action) => Promise<unknown>>;

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'] as const;
const MAX_READ_BYTES = 256 * 1024 * 1024;

export function portActions(aim: Aim, { outputs }: AimNode, isFlooding: () => boolean): ActionHandlers {
  return {
    async send(action) {
      const port = action.required('port', 'string');
      // While this waits, the pipe is not read, which puts back-pressure on the program.
      if (isFlooding()) await aim.writable(port);
      const { message } = action.fields;
      const type = outputs.find(({ name }) => name === port)?.type;
      aim.send(port, type && readMessage(type, message), action.optional('key', 'string') || undefined);
    },
    select(action) {
      const { prefixes } = action.fields;
      if (!Array.isArray(prefixes) || prefixes.some((prefix) => typeof prefix !== 'string'))
        throw new Error('its "select" action needs "prefixes" as a list of strings');
      return aim.select(action.required('port', 'string'), prefixes as string[]);
    },
  };
}

export function timerActions(
  { clock }: Aim,
  onDue: (name: string, index: number) => Promise<void>,
): ActionHandlers {
  const timers = new Map<string, Timer>();
  const cancel = (name: string): void => {
    timers.get(name)?.cancel();
    timers.delete(name);
  };
  return {
    timer(action) {
      const name = action.required('name', 'string');
      const everyMs = action.optional('everyMs', 'number');
      const afterMs = action.optional('afterMs', 'number') ?? everyMs;
      const atMs = action.optional('atMs', 'number') ?? clock.nowMs() + (afterMs ?? NaN);
      if (Number.isNaN(atMs)) throw new Error('its "timer" action needs "afterMs", "atMs" or "everyMs"');
      const once = (): Promise<void> => {
        timers.delete(name);
        return onDue(name, 0);
      };
      cancel(name);
      timers.set(
        name,
        everyMs === undefined
          ? clock.at(atMs, once)
          : clock.every(everyMs, (index) => onDue(name, index), atMs),
      );
    },
    cancel: (action) => cancel(action.required('name', 'string')),
  };
}

export function runActions(aim: Aim): ActionHandlers {
  return {
    log(action) {
      const given = action.optional('level', 'string') ?? 'info';
      const level = LEVELS.find((name) => name === given);
      if (!level) throw new Error(`"${given}" is not a log level. ${suggest(given, LEVELS)}`);
      aim.log[level](action.required('message', 'string'));
    },
    finish: () => aim.finish(),
    fail(action) {
      const ErrorClass = action.optional('isInputError', 'boolean') ? InputError : Error;
      throw new ErrorClass(action.required('message', 'string'));
    },
  };
}

function toBase64(bytes: Uint8Array | undefined): string | undefined {
  return bytes && asBuffer(bytes).toString('base64');
}

/** The actions that get a reply. */
export function requestActions({ access, storage }: Aim): RequestHandlers {
  const store = (action: Action): KeyValueStore =>
    action.optional('shared', 'boolean') ? storage.shared : storage;
  return {
    async read(action) {
      const parameter = action.required('parameter', 'string');
      const resource = access.open(parameter);
      if (!resource) throw new Error(`it asked to read "${parameter}", which is not among its resources`);
      const path = action.optional('path', 'string');
      const file = path === undefined ? resource.files[0] : resource.files.find((each) => each.path === path);
      const size = file?.size ?? 0;
      if (size > MAX_READ_BYTES)
        throw new InputError(
          `${resource.describe(path)}: is over the limit of ${MAX_READ_BYTES} bytes. Split it.`,
        );
      return toBase64(await resource.read(path));
    },
    put(action) {
      const text = action.required('value', 'string');
      const value = Buffer.from(text, 'base64');
      if (toBase64(value) !== text) throw new Error('its "put" action needs "value" in base64');
      return store(action).put(action.required('key', 'string'), value);
    },
    get: async (action) => toBase64(await store(action).get(action.required('key', 'string'))),
    list: (action) => store(action).list(action.optional('prefix', 'string')),
    delete: (action) => store(action).delete(action.required('key', 'string')),
  };
}
