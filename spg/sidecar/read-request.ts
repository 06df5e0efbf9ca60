import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js';
import { suggest } from '../../aif/sdk/index.js';
import schema from '../../schemas/sidecar.schema.json' with { type: 'json' };
import type { Cell, ColumnSpec } from '../game/columns.js';
import { legalInput } from '../game/layout.js';
import { meansEmpty } from '../recordings/csv/csv-row.js';
import type { PlayerId, PlayerRow, Request, TickRequest, Value } from './protocol.generated.js';
import { PROTOCOL_VERSION, Refusal } from './protocol.js';
import { ageOf } from './tick-wrap.js';

/** A player's row as it was sent, with a value for each column. */
export interface Row {
  /** The id as text, so that 7 and "7" are one player. */
  player: string;
  id: PlayerId;
  /** How many ticks before the request's it is. */
  age: number;
  isCorrected: boolean;
  values: (Exclude<Value, null> | undefined)[];
  /** Its place in the request's `players`. */
  at: number;
}

// It stops at the first fault, so a large bad request costs no more than a good one.
const ajv = new Ajv2020({ strict: false, verbose: true }).addSchema({ $defs: schema.$defs }, 'sidecar');
const CHECKS = new Map(
  Object.entries({ tick: 'TickRequest', end: 'EndRequest', hello: 'HelloRequest' }).map(([type, name]) => [
    type,
    ajv.getSchema(`sidecar#/$defs/${name}`)!,
  ]),
);

const MAX_SHOWN = 60;
/** Half of a surrogate pair, which JSON can spell and no file can hold. */
const BROKEN_TEXT = /\p{Cs}/u;

function show(value: unknown): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'object' && value !== null) return 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}...` : text;
}

function explain({ instancePath, keyword, params, parentSchema, data }: ErrorObject): Refusal {
  const steps = instancePath.split('/').slice(1);
  const path = steps
    .map((step) => step.slice(0, MAX_SHOWN).replaceAll('~1', '/').replaceAll('~0', '~'))
    .map((step, at) => (at === 0 ? step : at === 1 ? `[${step}]` : `.${step}`))
    .join('');
  const { description, properties } = parentSchema as { description: string; properties: object };
  if (keyword === 'required')
    return new Refusal('invalid', path, `"${params['missingProperty']}" is missing. Add it.`);
  if (keyword === 'additionalProperties') {
    const name = String(params['additionalProperty']);
    const hint = suggest(name, Object.keys(properties));
    return new Refusal('invalid', path, `${show(name)} is not a known field. ${hint}`);
  }
  const wanted = description[0]!.toLowerCase() + description.slice(1);
  return new Refusal(keyword === 'maxItems' ? 'limit' : 'invalid', path, `is ${show(data)}. Send ${wanted}`);
}

export function parseRequest(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal('invalid', '', `the request is not JSON: ${(error as Error).message}.`);
  }
}

/** Checks a request against the schema. Throws a `Refusal`. */
export function checkRequest(value: unknown): Request {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new Refusal('invalid', '', `the request is ${show(value)}. Send one JSON object.`);
  const { version, type } = value as Record<string, unknown>;
  const found = (field: unknown): string => (field === undefined ? 'is missing' : `is ${show(field)}`);
  if (version !== PROTOCOL_VERSION) {
    const cause = `${found(version)}, and this sidecar speaks version ${PROTOCOL_VERSION}. Send that, or upgrade aif.`;
    throw new Refusal('version', 'version', cause);
  }
  const check = CHECKS.get(type as string);
  if (!check) {
    const hint = suggest(typeof type === 'string' ? type : '', CHECKS.keys());
    throw new Refusal('invalid', 'type', `${found(type)}. ${hint}`);
  }
  if (!check(value)) throw explain(check.errors![0]!);
  return value as Request;
}

function checkText(text: string, path: string): void {
  if (BROKEN_TEXT.test(text))
    throw new Refusal('invalid', path, 'holds half of a surrogate pair. Send whole characters.');
}

/** Puts the values of requests in the order of a layout's columns. */
export class RowReader {
  private readonly parts: Record<'inputs' | 'state', Map<string, ColumnSpec>>;

  constructor(private readonly columns: ColumnSpec[]) {
    const named = (some: ColumnSpec[]): Map<string, ColumnSpec> =>
      new Map(some.map((column) => [column.name, column]));
    this.parts = {
      inputs: named(columns.filter(({ input }) => input)),
      state: named(columns.filter(({ input }) => !input)),
    };
  }

  /** In order of tick. Throws a `Refusal`. */
  rowsOf({ match, tick, players = [] }: TickRequest): Row[] {
    checkText(match, 'match');
    return players.map((row, at) => this.read(row, at, tick)).sort((a, b) => b.age - a.age);
  }

  /** What the forecaster takes. It is what a recording of the row would read as. */
  cellsOf({ values }: Row): Cell[] {
    return values.map((value, at) => {
      const { kind, input } = this.columns[at]!;
      if (value === undefined) return value;
      if (kind === 'category') return String(value);
      return input?.isDigital ? legalInput(input, value as number) : (value as number);
    });
  }

  private read(row: PlayerRow, at: number, latest: number): Row {
    const { player: id, tick = latest, corrected: isCorrected = false } = row;
    const [player, age] = [String(id), ageOf(tick, latest)];
    checkText(player, `players[${at}].player`);
    if (age < 0) {
      const cause = `${tick} is after the request's tick, ${latest}. Send the row when its tick has come.`;
      throw new Refusal('invalid', `players[${at}].tick`, cause);
    }
    const values: Row['values'] = new Array<undefined>(this.columns.length).fill(undefined);
    for (const part of ['inputs', 'state'] as const) {
      for (const [name, value] of Object.entries(row[part] ?? {})) {
        const column = this.parts[part].get(name);
        if (!column) throw new Refusal('invalid', `players[${at}].${part}`, this.noColumn(part, name));
        if (value === null) continue;
        if (typeof value === 'string') {
          const path = `players[${at}].${part}.${name}`;
          if (column.kind !== 'category')
            throw new Refusal('invalid', path, `is ${show(value)}. Send a number, or null if there is none.`);
          checkText(value, path);
          if (meansEmpty(value.trim())) continue;
        }
        values[column.at] = column.kind === 'category' ? value : Number(value);
      }
    }
    return { player, id, age, isCorrected, values, at };
  }

  private noColumn(part: 'inputs' | 'state', name: string): string {
    const other = part === 'inputs' ? 'state' : 'inputs';
    if (this.parts[other].has(name)) return `${show(name)} belongs in "${other}". Move it there.`;
    return `the layout has no column ${show(name)} here. ${suggest(name, this.parts[part].keys())}`;
  }
}
