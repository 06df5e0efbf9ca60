// Parses and validates servers' requests. Every error names its place in the request, and the remedy.
import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js';
import { suggest } from '../../../aif/sdk/index.js';
import schema from '../../../schemas/sidecar.schema.json' with { type: 'json' };
import type { Cell, ColumnSpec } from '../../game/columns.js';
import { legalInput } from '../../game/layout.js';
import { meansEmpty } from '../../recordings/csv/parse-number.js';
import type { PlayerId, PlayerRow, Request, TickRequest, Value } from '../protocol.generated.js';
import { PROTOCOL_VERSION, RequestError } from '../protocol.js';
import { ageOf } from '../ticks/tick-wrap.js';

/** A player's row as it was sent, with a value for each column. */
export interface RequestRow {
  /** The id as text, so that 7 and "7" are one player. */
  player: string;
  id: PlayerId;
  /** How many ticks before the request's it is. */
  age: number;
  isCorrected: boolean;
  values: (Exclude<Value, null> | undefined)[];
  /** Its index in the request's `players`. */
  at: number;
}

type Part = 'inputs' | 'state';

// Ajv stops at the first error, so a large bad request costs no more than a good one.
const ajv = new Ajv2020({ strict: false, verbose: true }).addSchema({ $defs: schema.$defs }, 'sidecar');
const VALIDATORS = new Map(
  Object.entries({ tick: 'TickRequest', end: 'EndRequest', hello: 'HelloRequest' }).map(([type, name]) => [
    type,
    ajv.getSchema(`sidecar#/$defs/${name}`)!,
  ]),
);

const MAX_SHOWN = 60;
/** Half of a surrogate pair. JSON can escape one, but no UTF-8 file can hold it. */
const LONE_SURROGATE = /\p{Cs}/u;

function formatValue(value: unknown): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'object' && value !== null) return 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}...` : text;
}

/**
 * Turns a JSON pointer such as `/players/2/state/x` into `players[2].state.x`. Only top-level fields are
 * lists.
 */
function formatPath(pointer: string): string {
  const [field = '', index, ...keys] = pointer
    .split('/')
    .slice(1)
    .map((step) => step.slice(0, MAX_SHOWN).replaceAll('~1', '/').replaceAll('~0', '~'));
  return index === undefined ? field : [`${field}[${index}]`, ...keys].join('.');
}

function fromSchemaError({ instancePath, keyword, params, parentSchema, data }: ErrorObject): RequestError {
  const path = formatPath(instancePath);
  const { description, properties } = parentSchema as { description: string; properties: object };
  if (keyword === 'required')
    return new RequestError('invalid', path, `"${params['missingProperty']}" is missing. Add it.`);
  if (keyword === 'additionalProperties') {
    const name = String(params['additionalProperty']);
    const hint = suggest(name, Object.keys(properties));
    return new RequestError('invalid', path, `${formatValue(name)} is not a known field. ${hint}`);
  }
  const expected = description[0]!.toLowerCase() + description.slice(1);
  return new RequestError(
    keyword === 'maxItems' ? 'limit' : 'invalid',
    path,
    `is ${formatValue(data)}. Send ${expected}`,
  );
}

export function parseRequest(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RequestError('invalid', '', `the request is not JSON: ${(error as Error).message}.`);
  }
}

/** Checks a request against the schema. Throws a `RequestError`. */
export function validateRequest(value: unknown): Request {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new RequestError('invalid', '', `the request is ${formatValue(value)}. Send one JSON object.`);
  const { version, type } = value as Record<string, unknown>;
  const found = (field: unknown): string => (field === undefined ? 'is missing' : `is ${formatValue(field)}`);
  if (version !== PROTOCOL_VERSION) {
    const cause = `${found(version)}, and this sidecar speaks version ${PROTOCOL_VERSION}. Send that, or upgrade aif.`;
    throw new RequestError('version', 'version', cause);
  }
  const validate = VALIDATORS.get(type as string);
  if (!validate) {
    const hint = suggest(typeof type === 'string' ? type : '', VALIDATORS.keys());
    throw new RequestError('invalid', 'type', `${found(type)}. ${hint}`);
  }
  if (!validate(value)) throw fromSchemaError(validate.errors![0]!);
  return value as Request;
}

function halfPairError(path: string): RequestError {
  return new RequestError('invalid', path, 'holds half of a surrogate pair. Send whole characters.');
}

/** Puts the values of requests in the order of a layout's columns. */
export class RequestRowReader {
  private readonly parts: Record<Part, Map<string, ColumnSpec>>;

  constructor(private readonly columns: ColumnSpec[]) {
    const named = (some: ColumnSpec[]): Map<string, ColumnSpec> =>
      new Map(some.map((column) => [column.name, column]));
    this.parts = {
      inputs: named(columns.filter(({ input }) => input)),
      state: named(columns.filter(({ input }) => !input)),
    };
  }

  /** The request's rows, oldest first. Throws a `RequestError` if one is invalid. */
  rowsOf({ match, tick, players = [] }: TickRequest): RequestRow[] {
    if (LONE_SURROGATE.test(match)) throw halfPairError('match');
    const rows = players.map((row, at) => this.read(row, at, tick));
    return rows.some(({ age }) => age > 0) ? rows.sort((a, b) => b.age - a.age) : rows;
  }

  /** The row's cells for the twin. They equal what would be read back from a recording of the row. */
  cellsOf({ values }: RequestRow): Cell[] {
    return values.map((value, at) => {
      const { kind, input } = this.columns[at]!;
      if (value === undefined) return value;
      if (kind === 'category') return String(value);
      return input?.isDigital ? legalInput(input, value as number) : (value as number);
    });
  }

  private read(row: PlayerRow, at: number, latest: number): RequestRow {
    const { player: id, tick = latest, corrected: isCorrected = false } = row;
    const player = String(id);
    const age = ageOf(tick, latest);
    if (LONE_SURROGATE.test(player)) throw halfPairError(`players[${at}].player`);
    if (age < 0) {
      const cause = `${tick} is after the request's tick, ${latest}. Send the row when its tick has come.`;
      throw new RequestError('invalid', `players[${at}].tick`, cause);
    }
    const values: RequestRow['values'] = new Array<undefined>(this.columns.length).fill(undefined);
    this.readPart(row.inputs, 'inputs', at, values);
    this.readPart(row.state, 'state', at, values);
    return { player, id, age, isCorrected, values, at };
  }

  /** It runs for every value that the sidecar receives, so a path is put into words only for an error. */
  private readPart(cells: PlayerRow['state'], part: Part, at: number, values: RequestRow['values']): void {
    const columns = this.parts[part];
    for (const name in cells) {
      const column = columns.get(name);
      if (!column)
        throw new RequestError('invalid', `players[${at}].${part}`, this.describeUnknownColumn(part, name));
      const value = cells[name];
      if (value === null) continue;
      if (typeof value === 'string') {
        if (column.kind !== 'category') {
          const cause = `is ${formatValue(value)}. Send a number, or null if there is none.`;
          throw new RequestError('invalid', `players[${at}].${part}.${name}`, cause);
        }
        if (LONE_SURROGATE.test(value)) throw halfPairError(`players[${at}].${part}.${name}`);
        if (meansEmpty(value.trim())) continue;
      }
      values[column.at] = column.kind === 'category' ? value : Number(value);
    }
  }

  private describeUnknownColumn(part: Part, name: string): string {
    const other = part === 'inputs' ? 'state' : 'inputs';
    if (this.parts[other].has(name)) return `${formatValue(name)} belongs in "${other}". Move it there.`;
    return `the layout has no column ${formatValue(name)} here. ${suggest(name, this.parts[part].keys())}`;
  }
}
