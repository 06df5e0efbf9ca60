// In a mixed match, the server is authoritative for the operations and columns that the game marks as key.
import type { Frame, Operations } from '../../game/messages/wire.generated.js';
import type { LockstepMatch } from './match.js';
import type { PacketPart } from './packets.js';
import { type LockstepSimulation, type TickEvents, withActorColumns } from './simulation.js';

type KeyUpdate = PacketPart<'ruling'>;
type WireOperations = KeyUpdate['events'][number]['operations'][number];

/** Nobody acknowledges a key operation, so the server repeats it for this long. */
const RESEND_MS = 2000;
const HISTORY_MS = 10_000;

function isKey({ game }: LockstepMatch, { methodName }: { methodName: string }): boolean {
  return game.key?.operations?.includes(methodName) === true;
}

export function keyColumns({ game }: LockstepMatch, { actors }: Frame): KeyUpdate['columns'] {
  const keys = actors.columns.filter(({ name }) => game.key?.columns?.includes(name));
  return keys.map(({ name, values }) => ({ name, values: [...values] }));
}

/** What the server broadcasts in each period. */
export function keyUpdateOf(match: LockstepMatch, simulation: LockstepSimulation): KeyUpdate {
  const { frames, state } = simulation.latest;
  const toWire = ({ methodName, sourceIDs, destinationIDs, params }: Operations): WireOperations => ({
    methodName,
    sourceIDs: [...sourceIDs],
    destinationIDs: [...destinationIDs],
    params: params.map(({ name, values }) => ({ name, values: [...values] })),
  });
  const events = simulation
    .statesFrom(frames - match.framesIn(RESEND_MS))
    .flatMap(({ events }) => events)
    .map(({ tick, operations }) => ({
      tick,
      operations: operations.filter((each) => isKey(match, each)).map(toWire),
    }))
    .filter(({ operations }) => operations.length > 0);
  return { frames, columns: keyColumns(match, state), events };
}

/**
 * A peer's copy of the server's key state. The peer shows key columns and operations from here, and never
 * from its own simulation.
 */
export class AuthoritativeKeyState {
  /** How many frames the server had played at its last update. */
  frames = 0;
  columns: KeyUpdate['columns'];
  private events: KeyUpdate['events'] = [];

  constructor(
    private readonly match: LockstepMatch,
    first: Frame,
  ) {
    this.columns = keyColumns(match, first);
  }

  receive({ frames, columns, events }: KeyUpdate): void {
    const tickBefore = (ms: number): number => this.match.ticksIn(frames - this.match.framesIn(ms));
    const older = this.events.filter(
      ({ tick }) => tick >= tickBefore(HISTORY_MS) && tick < tickBefore(RESEND_MS),
    );
    const notResent = older.filter(({ tick }) => !events.some((event) => event.tick === tick));
    this.frames = frames;
    this.columns = columns;
    this.events = [...notResent, ...events];
  }

  overrideState(state: Frame): Frame {
    return withActorColumns(state, (name, values) => {
      const authoritative = this.columns.find((column) => column.name === name);
      return authoritative ? Float32Array.from(authoritative.values) : values;
    });
  }

  overrideEvents(own: readonly TickEvents[]): TickEvents[] {
    const local = own.map(({ tick, operations }) => ({
      tick,
      operations: operations.filter((each) => !isKey(this.match, each)),
    }));
    const authoritative = this.events.map(({ tick, operations }) => ({
      tick,
      operations: operations.map(({ methodName, sourceIDs, destinationIDs, params }) => ({
        methodName,
        sourceIDs: Uint32Array.from(sourceIDs),
        destinationIDs: Uint32Array.from(destinationIDs),
        params: params.map(({ name, values }) => ({ name, values: Float32Array.from(values) })),
      })),
    }));
    return [...local, ...authoritative].sort((a, b) => a.tick - b.tick);
  }
}
