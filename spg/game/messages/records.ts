// Converts messages from columns to the standard's record form, for wherever a person or a JSON reader sees one.
import type { ControllerDataRecord } from './controller-data.generated.js';
import { EVERYONE, Origin } from './frame.js';
import type { GameMessageRecord, GameStateRecord } from './game-state.generated.js';
import type { CD, Changes, Column, Frame, GS, Operations, Rows, Truth } from './wire.generated.js';

const ORIGIN_NAMES = Object.keys(Origin);

/** The shortest decimal that is the same float32, so that 0.1 does not print as 0.10000000149. */
export function shortestDecimal(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

function paramsOf(columns: Column[], row: number): Record<string, number> {
  return Object.fromEntries(columns.map(({ name, values }) => [name, shortestDecimal(values[row]!)]));
}

export function controllerDataRecords({ blocks }: CD): ControllerDataRecord[] {
  return blocks.flatMap(({ controllerID, clientIDs, playerIDs, ticks, inputs }) =>
    [...ticks].flatMap((timestamp, row) =>
      inputs.map(({ inputID, values }) => {
        const size = values.length / ticks.length;
        const rowValues = [...values.subarray(row * size, (row + 1) * size)].map(shortestDecimal);
        const reading = size === 1 ? { value: rowValues[0]! } : { valuesArray: rowValues };
        return {
          controllerID,
          inputID,
          ...reading,
          clientID: clientIDs[row]!,
          playerID: playerIDs[row]!,
          timestamp,
        };
      }),
    ),
  );
}

function stateRecords(
  timestamp: number,
  state: string,
  rows: Pick<Rows, 'ids' | 'columns'> & Partial<Rows>,
): GameMessageRecord[] {
  return [...rows.ids].map((id, row) => ({
    timestamp,
    state,
    SourceID: id,
    DestinationID: 'GSE',
    communicationType: 'broadcast',
    params: {
      ...paramsOf(rows.columns, row),
      ...(rows.origins &&
        rows.ages && { origin: ORIGIN_NAMES[rows.origins[row]!] ?? 'unknown', age: rows.ages[row]! }),
    },
  }));
}

function operationRecords(
  timestamp: number,
  { methodName, sourceIDs, destinationIDs, params }: Operations,
): GameMessageRecord[] {
  return [...sourceIDs].map((SourceID, row) => {
    const isBroadcast = destinationIDs[row] === EVERYONE;
    return {
      timestamp,
      methodName,
      SourceID,
      DestinationID: isBroadcast ? 'GSE' : destinationIDs[row]!,
      communicationType: isBroadcast ? 'broadcast' : 'unicast',
      params: paramsOf(params, row),
    };
  });
}

function objectAndOperationRecords({ tick, objects, operations }: Frame | Changes): GameMessageRecord[] {
  return [
    ...objects.flatMap((table) => stateRecords(tick, table.name, table)),
    ...operations.flatMap((group) => operationRecords(tick, group)),
  ];
}

export function gameStateRecord(frame: Frame): GameStateRecord {
  const { tick, revision, inputs, actors } = frame;
  const GMs = [
    ...stateRecords(tick, 'input', inputs),
    ...stateRecords(tick, 'actor', actors),
    ...objectAndOperationRecords(frame),
  ];
  return { timestamp: tick, revision, GMs };
}

/** Changes hold no actor ids, so here an actor's `SourceID` is its row in the frame that the engine was given. */
function changeRecords(changes: Changes): GameMessageRecord[] {
  const { tick, columns } = changes;
  const ids = Uint32Array.from(columns[0]?.values ?? [], (_, row) => row);
  return [...stateRecords(tick, 'actor', { ids, columns }), ...objectAndOperationRecords(changes)];
}

/** The conversion for each port type, by the type's name. */
export const PRESENTERS = {
  'SPG-CD': controllerDataRecords,
  'SPG-Frame': gameStateRecord,
  'SPG-Changes': changeRecords,
  'SPG-GS': ({ frame }: GS): GameStateRecord => gameStateRecord(frame),
  'SPG-Truth': ({ tick, inputs }: Truth): GameMessageRecord[] => stateRecords(tick, 'input', inputs),
};
