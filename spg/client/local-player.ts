import { ClientPrediction } from '../../netcode/client-prediction.js';
import { Converger, type ConvergerOptions, type Motion } from '../../netcode/convergence.js';
import { distance } from '../../netcode/vectors.js';
import { engineOf } from '../game/layout.js';
import { rowOf } from '../game/messages/frame.js';
import type { Frame, Table } from '../game/messages/wire.generated.js';
import type { GameContext } from './game-context.js';
import { predictNextFrame, surroundings } from './local-simulation.js';

export interface LocalInput {
  tick: number;
  values: Float32Array;
  /** Where the player saw the others. */
  seen?: Table;
}

interface Predicted {
  frame: Frame;
  before?: Frame;
}

/** Past the newest state. Then the player stops, and waits for the link. */
const MAX_AHEAD_TICKS = 90;
/** For each tick that it has to play again, a reconciliation waits so long. A slow link then costs no frames. */
const REPLAY_MS = 1;

/** The rows of `mine` whose owner is the player, with everybody else's of `theirs`. */
function byOwner(theirs: Table, mine: Table, player: number): Table {
  const at = theirs.columns.findIndex(({ name }) => name === 'owner');
  if (at < 0) return theirs;
  const rows = [theirs, mine]
    .flatMap((table) => Array.from(table.ids, (id, row) => ({ table, id, row })))
    .filter(({ table, row }) => (table.columns[at]!.values[row] === player) === (table === mine))
    .sort((a, b) => a.id - b.id);
  const columns = theirs.columns.map(({ name }, index) => ({
    name,
    values: Float32Array.from(rows, ({ table, row }) => table.columns[index]!.values[row]!),
  }));
  return { name: theirs.name, ids: Uint32Array.from(rows, ({ id }) => id), columns };
}

/** Client prediction: the player and what is theirs, at the tick that they are playing. */
export class LocalPlayer {
  private readonly prediction: ClientPrediction<Predicted, LocalInput>;
  private readonly converger: Converger;
  private reconciledAtMs = -Infinity;

  constructor(
    private readonly context: GameContext,
    private heard: Frame,
    convergence: ConvergerOptions,
  ) {
    this.converger = new Converger(convergence);
    this.prediction = new ClientPrediction<Predicted, LocalInput>(
      { frame: surroundings(context, heard) },
      (state, { tick, values, seen }) => {
        // A tick that the client skipped has no input of its own.
        while (state.frame.tick < Math.min(tick, this.heard.tick + MAX_AHEAD_TICKS)) {
          const own = state.frame.tick + 1 === tick ? values : undefined;
          state = { frame: predictNextFrame(context, state.frame, own, seen), before: state.frame };
        }
        return state;
      },
      2 * MAX_AHEAD_TICKS,
    );
  }

  act(input: LocalInput): void {
    this.prediction.act(input, input.tick);
  }

  /** Every input up to a state's tick has been dealt with, whether it came in time or not. */
  reconcile(frame: Frame, nowMs: number): void {
    const { tick } = this.prediction.state.frame;
    if (frame.tick <= this.heard.tick || nowMs - this.reconciledAtMs < REPLAY_MS * (tick - frame.tick))
      return;
    const before = this.motion();
    [this.heard, this.reconciledAtMs] = [frame, nowMs];
    this.prediction.reconcile({ frame: surroundings(this.context, frame) }, frame.tick);
    const after = this.prediction.state.frame.tick === tick && this.motion();
    if (before && after && distance(before.position, after.position) > this.context.view.radius / 100)
      this.converger.correct(before, after, nowMs);
  }

  /** Puts the player into a picture of the others. `fraction` is how far the newest tick has come. */
  overlay(shown: Frame, fraction: number, nowMs: number): Frame {
    const { context, heard } = this;
    const { player, layout, view } = context;
    const { frame, before } = this.prediction.state;
    const own = context.interpolate(frame, before, frame.tick - 1 + fraction);
    const [from, to] = [rowOf(own.actors.ids, player), rowOf(shown.actors.ids, player)];
    if (from < 0 || to < 0) return shown;
    const position = this.converger.shown(context.positionAt(own.actors, from), nowMs);
    const columns = shown.actors.columns.map(({ name, values }, at) => {
      // A death or a point that is taken back is worse than one that is late.
      const isRuled = engineOf(layout.state[name]!) === 'rules';
      const value = isRuled
        ? heard.actors.columns[at]!.values[rowOf(heard.actors.ids, player)]!
        : (position[context.axes.indexOf(name)] ?? own.actors.columns[at]!.values[from]!);
      return { name, values: values.with(to, value) };
    });
    const objects = shown.objects.map((table) => {
      const mine = own.objects.find(({ name }) => name === table.name);
      return !mine ? table : view.predicted?.includes(table.name) ? mine : byOwner(table, mine, player);
    });
    return { ...shown, actors: { ...shown.actors, columns }, objects };
  }

  private motion(): Motion | undefined {
    const { context } = this;
    const { frame, before = frame } = this.prediction.state;
    const [position, earlier] = [context.positionOf(frame), context.positionOf(before)];
    if (!position || !earlier || !context.isPlausibleMove(earlier, position, 1)) return undefined;
    return { position, velocity: position.map((at, axis) => (at - earlier[axis]!) / context.tickMs) };
  }
}
