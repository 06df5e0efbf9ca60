import { beginFrame, type Game, initialFrame, runEngine } from '../../game/game.js';
import { ENGINES } from '../../game/layout.js';
import { applyChanges, emptyRows, MAX_AGE, Origin } from '../../game/messages/frame.js';
import type { Frame, Rows } from '../../game/messages/wire.generated.js';
import { type Checksum, checksumOf, extendChain, NO_CHECKSUM } from './desync/checksum.js';
import { decodeInputs, type PlayerInput } from './input-codec.js';
import type { LockstepMatch } from './match.js';
import { SequenceBuffer, type SequenceSlice } from './sequence-buffer.js';

export type TickEvents = Pick<Frame, 'tick' | 'operations'>;

/** The match after so many frames. It is all that a node needs to go on from there, and is never changed. */
export interface FrameState {
  frames: number;
  /** Stands for the inputs so far. */
  chain: number;
  checksum: Checksum;
  /** How many inputs so far had each origin. */
  origins: number[];
  state: Frame;
  /** The ticks of the last frame in which something happened. */
  events: TickEvents[];
}

interface LogEntry {
  frame: Uint8Array;
  chain: number;
}

export interface SavedSimulation {
  mark: FrameState;
  log: SequenceSlice<LogEntry>;
}

/** States serve to find and undo a fault, and inputs to bring another node up to date. */
export const HISTORY_MS = { marks: 10_000, log: 60_000, savedLog: 5000 };

export function playTick(game: Game, previous: Frame, inputs: Rows): Frame {
  let frame = beginFrame(previous, inputs, 0);
  for (const engine of ENGINES) frame = applyChanges(frame, runEngine(game, engine, frame));
  return frame;
}

/** One node's copy of the match: the frames that are confirmed, and what playing them gave. */
export class LockstepSimulation {
  private readonly states: SequenceBuffer<FrameState>;
  /** By the count of frames that each completes. The oldest may hold only a chain. */
  private readonly log: SequenceBuffer<LogEntry>;

  constructor(
    private readonly match: LockstepMatch,
    saved?: SavedSimulation,
  ) {
    const { layout, game, settings } = match;
    this.states = new SequenceBuffer(match.framesIn(HISTORY_MS.marks));
    this.log = new SequenceBuffer(match.framesIn(HISTORY_MS.log), saved?.log);
    const start = { frames: 0, chain: 0, checksum: NO_CHECKSUM, origins: Object.values(Origin).map(() => 0) };
    this.adopt(saved?.mark ?? { ...start, state: initialFrame(layout, game, settings.players), events: [] });
  }

  get latest(): FrameState {
    return this.states.at(this.states.end - 1)!;
  }

  /** How many frames it has the inputs of, played or not. */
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

  /** Plays the confirmed frames, but stops when so many have been played in all. */
  playUpTo(frames: number): void {
    while (this.latest.frames < Math.min(frames, this.confirmed)) this.states.push(this.playNextFrame());
  }

  /** Goes on from another's mark. The inputs after it are kept if they follow from it. */
  adopt(mark: FrameState): void {
    if (this.chainAt(mark.frames) !== mark.chain) {
      this.log.endAt(-1);
      this.log.endAt(mark.frames);
      this.log.push({ frame: new Uint8Array(0), chain: mark.chain });
      this.states.endAt(-1);
    }
    this.states.endAt(mark.frames);
    this.states.push(mark);
  }

  /** Takes back every frame after so many, if it still can. */
  rewind(frames: number): void {
    if (frames >= this.confirmed || frames < Math.max(this.states.first, this.log.first)) return;
    this.log.endAt(frames + 1);
    this.states.endAt(Math.min(this.states.end, frames + 1));
  }

  save(): SavedSimulation {
    const mark = this.latest;
    return { mark, log: this.log.read(mark.frames - this.match.framesIn(HISTORY_MS.savedLog)) };
  }

  private playNextFrame(): FrameState {
    const { match, latest } = this;
    const frames = latest.frames + 1;
    const { frame, chain } = this.log.at(frames)!;
    const inputs = decodeInputs(frame, match.specs, match.settings.players);
    const events: TickEvents[] = [];
    let { state } = latest;
    while (state.tick + 1 < match.ticksIn(frames)) {
      state = playTick(match.game, state, this.rowsOf(inputs, state.inputs, state === latest.state));
      if (state.operations.length > 0) events.push({ tick: state.tick, operations: state.operations });
    }
    const origins = [...latest.origins];
    for (const { origin } of inputs) origins[origin]!++;
    return { frames, chain, checksum: checksumOf(state, latest.checksum), origins, state, events };
  }

  /** A one-shot input acts in the frame's first tick alone. */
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
