import { noise } from '../../../netcode/random.js';
import type { InputSource } from '../../evaluation/bots/recorded-players.js';
import {
  beginFrame,
  frameFor,
  type Game,
  type GameDefinition,
  initialFrame,
  type MatchOptions,
  runEngine,
} from '../../game/game.js';
import type { Engine, Layout } from '../../game/layout.generated.js';
import { ENGINES, inputSpecs, legalInput, positionColumns } from '../../game/layout.js';
import { applyChanges, copyRows, emptyRows } from '../../game/messages/frame.js';
import type { Frame, Rows } from '../../game/messages/wire.generated.js';
import { decodeDelta, encodeDelta } from '../../server/packets/delta.js';
import { rerunEngine } from '../../server/rollback/rerun-engine.js';
import { checksumOf, hexOf, NO_CHECKSUM } from './desync/checksum.js';
import { firstDifference, type StateDifference } from './desync/difference.js';

export interface SyncTestOptions extends Partial<MatchOptions> {
  /** How many ticks to play. */
  ticks?: number;
  /** How many ticks each rollback goes back. */
  rollback?: number;
  /** The players' input. By default, the game's bots play. */
  inputs?: InputSource;
}

export interface SyncFault extends StateDifference {
  /**
   * `differs`: the same frame gave another result. `mutates`: the engine changed the frame that it was given.
   * `reads`: it gave another result from what it is said to read. `reach`: a partial rollback gave another result.
   */
  kind: 'differs' | 'mutates' | 'reads' | 'reach';
  /** The tick at which it happened, or -1 for the initial state. */
  tick: number;
  /** The engine that did it, or `bots`. The initial state has none. */
  engine?: Engine | 'bots';
}

export interface SyncTestResult {
  /** How many ticks passed the test. */
  ticks: number;
  /** The checksum of the states at those ticks. */
  hash: string;
  /** The first difference that was found. It is absent if the game passed. */
  fault?: SyncFault;
  /** The functions of `Math` that the game called, and that JavaScript engines may round differently. */
  inexact: string[];
}

export const SYNC_DEFAULTS = { players: 8, seed: 1, ticks: 1200, rollback: 8 };
const INEXACT =
  'sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh pow exp expm1 log log2 log10 log1p cbrt hypot';

interface PlayedTick {
  /** The state before the tick, as a snapshot holds it. */
  before: Uint8Array;
  inputs: Rows;
  /** The frame after each engine. */
  stages: Frame[];
}

class SyncFaultError extends Error {
  constructor(readonly fault: SyncFault) {
    super(fault.field);
  }
}

function expectSame(found: Frame, expected: Frame, place: Omit<SyncFault, keyof StateDifference>): void {
  const difference = firstDifference(found, expected);
  if (difference) throw new SyncFaultError({ ...place, ...difference });
}

/** Runs `work`, and adds to `used` each inexact function of `Math` that it calls. */
function withMathSpy<Result>(used: Set<string>, work: () => Result): Result {
  const math = Math as unknown as Record<string, (...values: number[]) => number>;
  const originals = INEXACT.split(' ').map((name) => [name, math[name]!] as const);
  for (const [name, original] of originals) {
    math[name] = (...values) => {
      used.add(name);
      return original(...values);
    };
  }
  try {
    return work();
  } finally {
    for (const [name, original] of originals) math[name] = original;
  }
}

/** The stages are copies, since an engine may keep an array that it has returned, and write into it later. */
function playOnce(game: Game, state: Frame, inputs: Rows): { frame: Frame; stages: Frame[] } {
  let frame = beginFrame(state, inputs, 0);
  const stages = ENGINES.map((engine) => {
    const given = structuredClone(frame);
    const changes = runEngine(game, engine, frame);
    expectSame(frame, given, { kind: 'mutates', tick: frame.tick, engine });
    frame = applyChanges(frame, changes);
    return structuredClone(frame);
  });
  return { frame, stages };
}

function playAgain(game: Game, played: readonly PlayedTick[], firstTick: number): void {
  let frame = decodeDelta(played[0]!.before, firstTick - 1);
  for (const { inputs, stages } of played) {
    frame = beginFrame(frame, inputs, 0);
    ENGINES.forEach((engine, at) => {
      frame = applyChanges(frame, runEngine(game, engine, frame));
      expectSame(frame, stages[at]!, { kind: 'differs', tick: frame.tick, engine });
    });
  }
}

function expectSameFromReads(game: Game, engine: Engine, frame: Frame, expected: Frame): void {
  const place = { kind: 'reads', tick: frame.tick, engine } as const;
  let found: Frame;
  try {
    found = applyChanges(frame, runEngine(game, engine, frameFor(game, engine, frame)));
  } catch (error) {
    const [cause] = (error as Error).message.split('\n');
    throw new SyncFaultError({
      ...place,
      field: 'its result',
      expected: 'fine',
      found: `an error (${cause})`,
    });
  }
  expectSame(found, expected, place);
}

/** Plays the ticks without one player's input, and then brings that input in by a partial rollback. */
function playLate(layout: Layout, game: Game, played: readonly PlayedTick[], firstTick: number): void {
  const options = { game, axes: positionColumns(layout), maxShare: Infinity };
  let early = decodeDelta(played[0]!.before, firstTick - 1);
  let late = early;
  const lateRow = Math.floor(noise(firstTick, 0, 0) * played[0]!.inputs.ids.length);
  for (const { inputs, stages } of played) {
    const standIn = copyRows(inputs);
    inputSpecs(layout).forEach(({ neutral }, at) => (standIn.columns[at]!.values[lateRow] = neutral));
    early = beginFrame(early, standIn, 0);
    late = beginFrame(late, inputs, 0);
    ENGINES.forEach((engine, at) => {
      expectSameFromReads(game, engine, late, stages[at]!);
      const frame = frameFor(game, engine, early);
      const changes = runEngine(game, engine, frame);
      early = applyChanges(early, changes);
      late = applyChanges(
        late,
        rerunEngine(options, engine, frameFor(game, engine, late), { frame, changes }),
      );
      expectSame(late, stages[at]!, { kind: 'reach', tick: late.tick, engine });
    });
  }
}

function readInputs(layout: Layout, source: InputSource, state: Frame, tick: number): Rows {
  const specs = inputSpecs(layout);
  const inputs = emptyRows(state.inputs.ids, Object.keys(layout.inputs));
  for (const player of inputs.ids) {
    const values = source(player, tick);
    specs.forEach((spec, at) => (inputs.columns[at]!.values[player] = legalInput(spec, values[at]!)));
  }
  return inputs;
}

/**
 * Plays a match. After every tick it rolls back, plays the last ticks again from a snapshot on a second copy
 * of the game, and compares. A game that passes is fit for rollback and for lockstep.
 */
export function syncTest(definition: GameDefinition, given: SyncTestOptions = {}): SyncTestResult {
  const { layout } = definition;
  const { players = SYNC_DEFAULTS.players, seed = SYNC_DEFAULTS.seed, map, inputs: people } = given;
  const { ticks = SYNC_DEFAULTS.ticks, rollback = SYNC_DEFAULTS.rollback } = given;
  const used = new Set<string>();
  const recent: PlayedTick[] = [];
  let passed = 0;
  let checksum = NO_CHECKSUM;
  const result = (): SyncTestResult => ({ ticks: passed, hash: hexOf(checksum), inexact: [...used].sort() });
  try {
    const createGame = (): Game => withMathSpy(used, () => definition.create({ players, seed, map }));
    const first = createGame();
    const second = createGame();
    let state = withMathSpy(used, () => initialFrame(layout, first, players));
    expectSame(initialFrame(layout, second, players), state, { kind: 'differs', tick: -1 });
    for (let tick = 0; tick < ticks; tick++) {
      const before = encodeDelta(state);
      const inputs = readInputs(layout, people ?? first.bots(state), state, tick);
      expectSame(state, decodeDelta(before, tick - 1), { kind: 'mutates', tick, engine: 'bots' });
      const { frame, stages } = withMathSpy(used, () => playOnce(first, state, inputs));
      if (recent.push({ before, inputs, stages }) > rollback) recent.shift();
      playAgain(second, recent, tick + 1 - recent.length);
      const isTurn = tick % rollback === rollback - 1;
      if (isTurn && (second.reach ?? second.reads))
        playLate(layout, second, recent, tick + 1 - recent.length);
      state = frame;
      checksum = checksumOf(state, checksum);
      passed++;
    }
    return result();
  } catch (error) {
    if (error instanceof SyncFaultError) return { ...result(), fault: error.fault };
    throw error;
  }
}
