// Checks what a game declares about its engines, so that a mistake shows before a match and not in a rollback.
import { isDeepStrictEqual } from 'node:util';
import { InputError, parseDocument, suggest } from '../../../aif/sdk/index.js';
import { frameFor, type Game, runEngine } from '../game.js';
import type { Engine } from '../layout.generated.js';
import { ENGINES } from '../layout.js';
import type { Changes, Frame } from '../messages/wire.generated.js';

function byEngine(schema: object, required: readonly string[]): object {
  const properties = Object.fromEntries(ENGINES.map((engine) => [engine, schema]));
  return { type: 'object', additionalProperties: false, required, properties };
}

const SCHEMA = {
  type: 'object',
  properties: {
    reach: byEngine({ type: 'number', minimum: 0 }, ENGINES),
    reads: byEngine({ type: 'array', items: { type: 'string' } }, []),
  },
};

export function checkDeclarations(file: string, { reach, reads }: Game): void {
  // A reach may be endless, which JSON cannot say.
  const json = JSON.stringify({ reach, reads }, (_, value: unknown) =>
    value === Infinity ? Number.MAX_VALUE : value,
  );
  parseDocument(file, Buffer.from(json), SCHEMA);
}

/** Throws unless the engine gives `changes`, its answer to the whole frame, from only what it is said to read. */
export function checkReads(file: string, game: Game, engine: Engine, frame: Frame, changes: Changes): void {
  const names = game.reads?.[engine];
  if (!names) return;
  const known = [...frame.inputs.columns, ...frame.actors.columns, ...frame.objects].map(({ name }) => name);
  // An engine may add a table later, so an unknown name is a mistake only if something is missing.
  const unknown = names.find((name) => !known.includes(name));
  const typo = unknown === undefined ? '' : ` There is no "${unknown}". ${suggest(unknown, known)}`;
  const error = (effect: string): InputError =>
    new InputError(
      `${file}: reads.${engine}: with only these, the engine ${effect}. List every input, column and table that it reads.${typo}`,
    );
  let answer: Changes;
  try {
    answer = runEngine(game, engine, frameFor(game, engine, frame));
  } catch (cause) {
    throw error(`fails (${(cause as Error).message.split('\n')[0]})`);
  }
  if (!isDeepStrictEqual(answer, changes)) throw error('gives another answer');
}
