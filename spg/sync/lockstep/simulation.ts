import { beginFrame, type Game, initialFrame, runEngine } from '../../game/game.js';
import { ENGINES } from '../../game/layout.js';
import { applyChanges, emptyRows, MAX_AGE, Origin } from '../../game/messages/frame.js';
import type { Frame, Rows } from '../../game/messages/wire.generated.js';
import { type Checksum, checksumOf, extendChain, NO_CHECKSUM } from './desync/checksum.js';
import { decodeInputs, type PlayerInput } from './input-codec.js';
import type { LockstepMatch } from './match.js';
import { SequenceBuffer, type SequenceSlice } from './sequence-buffer.js';

export type TickEvents = Pick<Frame, 'tick' | 'operations'>;

/**
 * The match after a number of frames. It is immutable, and is all that a node needs to continue from there.
 */
export interface FrameState {
  frames: number;
  /** The hash chain of all inputs so far. */
  chain: number;
  checksum: Checksum;
  /** How many inputs so far had each origin. */
  origins: number[];
  state: Frame;
  /** The operations of the last frame, for each tick that had any. */
  events: TickEvents[];
}

interface LogEntry {
  /** The frame's encoded inputs. */
  frame: Uint8Array;
  chain: number;
}

export interface SavedSimulation {
  /** The latest state. The key is stored in snapshots, so it keeps this name. */
  mark: FrameState;
  log: SequenceSlice<LogEntry>;
}

/**
 * How much history a node keeps. States serve to find and undo a desync, and the input log to bring another
 * node up to date. A node that has lately restarted or adopted a snapshot has less.
 */
export const HISTORY_MS = { states: 10_000, log: 60_000, savedLog: 5000 };

export function playTick(game: Game, previous: Frame, inputs: Rows): Frame {
  let frame = beginFrame(previous, inputs, 0);
  for (const engine of ENGINES) frame = applyChanges(frame, runEngine(game, engine, frame));
  return frame;
}

/** A copy of the state in which `replace` has chosen the values of each of the actors' columns. */
export function withActorColumns(
  state: Frame,
  replace: (name: string, values: Float32Array) => Float32Array,
): Frame {
  const columns = state.actors.columns.map(({ name, values }) => ({ name, values: replace(name, values) }));
  return { ...state, actors: { ...state.actors, columns } };
}

/** One node's copy of the match: the log of confirmed inputs, and the states that playing them gave. */
export class LockstepSimulation {
  private readonly states: SequenceBuffer<FrameState>;
  /** Indexed by the number of frames that each entry completes. The oldest entry may hold only a chain. */
  private readonly log: SequenceBuffer<LogEntry>;

  constructor(
    private readonly match: LockstepMatch,
    saved?: SavedSimulation,
  ) {
    const { layout, game, settings } = match;
    this.states = new SequenceBuffer(match.framesIn(HISTORY_MS.states));
    this.log = new SequenceBuffer(match.framesIn(HISTORY_MS.log), saved?.log);
    const start = { frames: 0, chain: 0, checksum: NO_CHECKSUM, origins: Object.values(Origin).map(() => 0) };
    this.adopt(saved?.mark ?? { ...start, state: initialFrame(layout, game, settings.players), events: [] });
  }

  get latest(): FrameState {
    return this.states.at(this.states.end - 1)!;
  }

  /** How many frames it has the inputs of, whether or not it has played them. */
  get confirmed(): number {
    return this.log.end - 1;
  }

  /** The first frame that it can still give to another node. */
  get oldest(): number {
    return this.log.first;
  }

  stateAt(frames: number): FrameState | undefined {
    return this.states.at(frames);
  }

  statesFrom(frames: number): FrameState[] {
    return this.states.read(frames).items;
  }

  chainAt(frames: number): number | undefined {
    return this.log.at(frames)?.chain;
  }

  /** `first` must be from `oldest` to `confirmed`. */
  framesFrom(first: number, count: number): Uint8Array[] {
    return this.log.read(first + 1, count).items.map(({ frame }) => frame);
  }

  confirm(frame: Uint8Array): void {
    this.log.push({ frame, chain: extendChain(frame, this.chainAt(this.confirmed)!) });
  }

  /** Plays confirmed frames until `frames` have been played in all, or none is left. */
  playUpTo(frames: number): void {
    while (this.latest.frames < Math.min(frames, this.confirmed)) this.states.push(this.playNextFrame());
  }

  /**
   * Continues from the given state. Later inputs in the log are kept if their chain passes through that
   * state.
   */
  adopt(adopted: FrameState): void {
    if (this.chainAt(adopted.frames) !== adopted.chain) {
      this.log.resetTo(adopted.frames);
      this.log.push({ frame: new Uint8Array(0), chain: adopted.chain });
      this.states.resetTo(adopted.frames);
    }
    this.states.endAt(adopted.frames);
    this.states.push(adopted);
  }

  /** Discards every frame after the first `frames`, unless the history is too short for that. */
  rewind(frames: number): void {
    if (frames >= this.confirmed || frames < Math.max(this.states.first, this.log.first)) return;
    this.log.endAt(frames + 1);
    this.states.endAt(Math.min(this.states.end, frames + 1));
  }

  save(): SavedSimulation {
    const { latest } = this;
    return { mark: latest, log: this.log.read(latest.frames - this.match.framesIn(HISTORY_MS.savedLog)) };
  }

  private playNextFrame(): FrameState {
    const { match, latest } = this;
    const frames = latest.frames + 1;
    const { frame, chain } = this.log.at(frames)!;
    const inputs = decodeInputs(frame, match.specs, match.settings.players);
    const events: TickEvents[] = [];
    let { state } = latest;
    while (state.tick + 1 < match.ticksIn(frames)) {
      const isFirstTick = state === latest.state;
      state = playTick(match.game, state, this.rowsOf(inputs, state.inputs, isFirstTick));
      if (state.operations.length > 0) events.push({ tick: state.tick, operations: state.operations });
    }
    const origins = [...latest.origins];
    for (const { origin } of inputs) origins[origin]!++;
    return { frames, chain, checksum: checksumOf(state, latest.checksum), origins, state, events };
  }

  /** The inputs of one tick. A one-shot input acts only in the frame's first tick. */
  private rowsOf(inputs: PlayerInput[], before: Rows, isFirstTick: boolean): Rows {
    const { specs, layout } = this.match;
    const rows = emptyRows(before.ids, Object.keys(layout.inputs));
    inputs.forEach(({ origin, values }, player) => {
      rows.origins[player] = origin;
      rows.ages[player] = origin === Origin.real ? 0 : Math.min(MAX_AGE, before.ages[player]! + 1);
      specs.forEach(({ isOneShot, neutral }, at) => {
        rows.columns[at]!.values[player] = isOneShot && !isFirstTick ? neutral : values[at]!;
      });
    });
    return rows;
  }
}
