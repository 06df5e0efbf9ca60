// What the server alone decides in a mixed match: the operations and columns that the game marks as key.
import type { Frame, Operations } from '../../game/messages/wire.generated.js';
import type { LockstepMatch } from './match.js';
import type { PacketPart } from './packets.js';
import type { LockstepSimulation, TickEvents } from './simulation.js';

type KeyUpdate = PacketPart<'ruling'>;
type WireOperations = KeyUpdate['events'][number]['operations'][number];

/** An operation is told for so long, since nobody acknowledges it. */
const RESEND_MS = 2000;
const HISTORY_MS = 10_000;

function isKey({ game }: LockstepMatch, { methodName }: { methodName: string }): boolean {
  return game.key?.operations?.includes(methodName) === true;
}

export function keyColumns({ game }: LockstepMatch, { actors }: Frame): KeyUpdate['columns'] {
  const keys = actors.columns.filter(({ name }) => game.key?.columns?.includes(name));
  return keys.map(({ name, values }) => ({ name, values: [...values] }));
}

export function keyUpdateOf(match: LockstepMatch, simulation: LockstepSimulation): KeyUpdate {
  const { frames, state } = simulation.latest;
  const plain = ({ methodName, sourceIDs, destinationIDs, params }: Operations): WireOperations => ({
    methodName,
    sourceIDs: [...sourceIDs],
    destinationIDs: [...destinationIDs],
    params: params.map(({ name, values }) => ({ name, values: [...values] })),
  });
  const events = simulation
    .statesFrom(frames - match.framesIn(RESEND_MS))
    .flatMap((mark) => mark.events)
    .map(({ tick, operations }) => ({
      tick,
      operations: operations.filter((each) => isKey(match, each)).map(plain),
    }))
    .filter(({ operations }) => operations.length > 0);
  return { frames, columns: keyColumns(match, state), events };
}

/** A peer's record of the server's rulings. What it shows of anything key comes from here, never from its own state. */
export class AuthoritativeKeyState {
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
    [this.frames, this.columns, this.events] = [frames, columns, [...notResent, ...events]];
  }

  overrideState(state: Frame): Frame {
    const columns = state.actors.columns.map((own) => {
      const authoritative = this.columns.find(({ name }) => name === own.name);
      return authoritative ? { name: own.name, values: Float32Array.from(authoritative.values) } : own;
    });
    return { ...state, actors: { ...state.actors, columns } };
  }

  overrideEvents(own: readonly TickEvents[]): TickEvents[] {
    const plain = own.map(({ tick, operations }) => ({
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
    return [...plain, ...authoritative].sort((a, b) => a.tick - b.tick);
  }
}
