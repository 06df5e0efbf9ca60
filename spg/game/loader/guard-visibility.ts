import { InputError, parseDocument } from '../../../aif/sdk/index.js';
import type { Frame, Table } from '../messages/wire.generated.js';
import type { Camera } from '../view.js';
import { AUDIENCES, type Visibility } from '../visibility.js';
import type { GameScript } from './game-script.js';
import { tablesError } from './result-errors.js';

const FUNCTIONS = ['area', 'hides', 'summary'] as const;
const SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    ...Object.fromEntries(FUNCTIONS.map((name) => [name, {}])),
    publicTables: { type: 'array', items: { type: 'string' } },
    operations: { type: 'object', additionalProperties: { enum: AUDIENCES } },
  },
};

/** A misspelt part is refused, because it would show what the game means to hide. */
function checkParts(place: string, visibility: Visibility): void {
  const json = JSON.stringify(visibility, (_, value: unknown) =>
    typeof value === 'function' ? null : value,
  );
  parseDocument(place, Buffer.from(json), SCHEMA);
  const wrong = FUNCTIONS.find((name) => !['function', 'undefined'].includes(typeof visibility[name]));
  if (wrong) throw new InputError(`${place}.${wrong}: is no function. Give one that takes the frame.`);
}

function areaError(area: Camera | undefined): string | undefined {
  const isRectangle = area && Number.isFinite(area.x + area.y) && area.width >= 0 && area.height >= 0;
  return isRectangle
    ? undefined
    : 'no rectangle. Return { x, y, width, height }, with its centre in x and y.';
}

function summaryError({ objects }: Frame, tables: Table[]): string | undefined {
  const isTaken = ({ name }: Table): boolean => objects.some((table) => table.name === name);
  const error = tablesError(tables);
  if (error !== undefined || !tables.some(isTaken)) return error;
  return `a table "${tables.find(isTaken)!.name}", which the frame has already. Give it another name.`;
}

function functionError(result: unknown): string | undefined {
  return typeof result === 'function' ? undefined : 'no function. Return one that takes the player.';
}

function booleanError(result: unknown): string | undefined {
  return typeof result === 'boolean' ? undefined : 'neither true nor false. Return true for a hidden row.';
}

/** Validates a user's `visibility`, and all that its functions return. */
export function guardVisibility(script: GameScript, visibility: Visibility): Visibility {
  checkParts(`${script.entryName}: visibility`, visibility);
  const guarded: Visibility = { publicTables: visibility.publicTables, operations: visibility.operations };
  if (visibility.area)
    guarded.area = (frame, player) =>
      script.callChecked('visibility.area', () => visibility.area!(frame, player), areaError);
  if (visibility.hides)
    guarded.hides = (frame) => {
      const hides = script.callChecked('visibility.hides', () => visibility.hides!(frame), functionError);
      return (player, table, row) =>
        script.callChecked('the function of visibility.hides', () => hides(player, table, row), booleanError);
    };
  if (visibility.summary)
    guarded.summary = (frame) => {
      const tablesOf = script.callChecked(
        'visibility.summary',
        () => visibility.summary!(frame),
        functionError,
      );
      return (player) =>
        script.callChecked(
          'the function of visibility.summary',
          () => tablesOf(player),
          (tables) => summaryError(frame, tables),
        );
    };
  return guarded;
}
