// What the server alone decides in a mixed match: the operations and columns that the game marks as key.
import type { Frame, Operations } from '../../game/messages/wire.generated.js';
import type { Match } from './match.js';
import type { Part } from './packets.js';
import type { Simulation, TickEvents } from './simulation.js';

type Ruling = Part<'ruling'>;
type RuledOperations = Ruling['events'][number]['operations'][number];

/** An operation is told for so long, since nobody acknowledges it. */
const TELL_MS = 2000;
const KEPT_MS = 10_000;

function isKey({ game }: Match, { methodName }: { methodName: string }): boolean {
  return game.key?.operations?.includes(methodName) === true;
}

export function keyColumns({ game }: Match, { actors }: Frame): Ruling['columns'] {
  const keys = actors.columns.filter(({ name }) => game.key?.columns?.includes(name));
  return keys.map(({ name, values }) => ({ name, values: [...values] }));
}

export function rulingOf(match: Match, simulation: Simulation): Ruling {
  const { frames, state } = simulation.latest;
  const plain = ({ methodName, sourceIDs, destinationIDs, params }: Operations): RuledOperations => ({
    methodName,
    sourceIDs: [...sourceIDs],
    destinationIDs: [...destinationIDs],
    params: params.map(({ name, values }) => ({ name, values: [...values] })),
  });
  const events = simulation
    .marksFrom(frames - match.framesIn(TELL_MS))
    .flatMap((mark) => mark.events)
    .map(({ tick, operations }) => ({
      tick,
      operations: operations.filter((each) => isKey(match, each)).map(plain),
    }))
    .filter(({ operations }) => operations.length > 0);
  return { frames, columns: keyColumns(match, state), events };
}

/** A peer's record of the server's rulings. What it shows of anything key comes from here, never from its own state. */
export class Rulings {
  frames = 0;
  columns: Ruling['columns'];
  private events: Ruling['events'] = [];

  constructor(
    private readonly match: Match,
    first: Frame,
  ) {
    this.columns = keyColumns(match, first);
  }

  hear({ frames, columns, events }: Ruling): void {
    const tickBefore = (ms: number): number => this.match.ticksIn(frames - this.match.framesIn(ms));
    const older = this.events.filter(({ tick }) => tick >= tickBefore(KEPT_MS) && tick < tickBefore(TELL_MS));
    const untold = older.filter(({ tick }) => !events.some((event) => event.tick === tick));
    [this.frames, this.columns, this.events] = [frames, columns, [...untold, ...events]];
  }

  ruledState(state: Frame): Frame {
    const columns = state.actors.columns.map((own) => {
      const ruled = this.columns.find(({ name }) => name === own.name);
      return ruled ? { name: own.name, values: Float32Array.from(ruled.values) } : own;
    });
    return { ...state, actors: { ...state.actors, columns } };
  }

  ruledEvents(own: readonly TickEvents[]): TickEvents[] {
    const plain = own.map(({ tick, operations }) => ({
      tick,
      operations: operations.filter((each) => !isKey(this.match, each)),
    }));
    const ruled = this.events.map(({ tick, operations }) => ({
      tick,
      operations: operations.map(({ methodName, sourceIDs, destinationIDs, params }) => ({
        methodName,
        sourceIDs: Uint32Array.from(sourceIDs),
        destinationIDs: Uint32Array.from(destinationIDs),
        params: params.map(({ name, values }) => ({ name, values: Float32Array.from(values) })),
      })),
    }));
    return [...plain, ...ruled].sort((a, b) => a.tick - b.tick);
  }
}
