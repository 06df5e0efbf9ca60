import { ClientPrediction } from '../../netcode/client-prediction.js';
import { Converger, type ConvergerOptions, type Motion } from '../../netcode/convergence.js';
import { engineOf, isAlive } from '../game/layout.js';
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

interface PredictedFrames {
  frame: Frame;
  /** The frame of the tick before, to interpolate from. */
  previous?: Frame;
}

/** How far prediction runs past the newest server state. The player then stops until another state arrives. */
const MAX_AHEAD_TICKS = 90;
/**
 * Reconciliations are this far apart for each tick that they replay, so that a slow link does not lower the frame rate.
 */
const MS_PER_REPLAYED_TICK = 1;

/** Merges a table of objects. Those that the player owns come from the prediction, and the rest from the server. */
function mergeByOwner(server: Table, predicted: Table, player: number): Table {
  const ownerColumn = server.columns.findIndex(({ name }) => name === 'owner');
  if (ownerColumn < 0) return server;
  const rowsOf = (table: Table): { table: Table; id: number; row: number; isOwn: boolean }[] =>
    Array.from(table.ids, (id, row) => ({
      table,
      id,
      row,
      isOwn: table.columns[ownerColumn]!.values[row] === player,
    }));
  const rows = [
    ...rowsOf(server).filter(({ isOwn }) => !isOwn),
    ...rowsOf(predicted).filter(({ isOwn }) => isOwn),
  ];
  rows.sort((a, b) => a.id - b.id);
  const columns = server.columns.map(({ name }, index) => ({
    name,
    values: Float32Array.from(rows, ({ table, row }) => table.columns[index]!.values[row]!),
  }));
  return { name: server.name, ids: Uint32Array.from(rows, ({ id }) => id), columns };
}

/** Client-side prediction with server reconciliation, for the local player and the objects that they own. */
export class LocalPlayer {
  private readonly prediction: ClientPrediction<PredictedFrames, LocalInput>;
  private readonly converger: Converger;
  private reconciledAtMs = -Infinity;

  constructor(
    private readonly context: GameContext,
    /** The newest server state that the prediction has been reconciled with. */
    private serverFrame: Frame,
    convergence: ConvergerOptions,
  ) {
    this.converger = new Converger(convergence);
    this.prediction = new ClientPrediction<PredictedFrames, LocalInput>(
      { frame: surroundings(context, serverFrame) },
      (state, { tick, values, seen }) => {
        // A tick that the client skipped has no input of its own.
        while (state.frame.tick < Math.min(tick, this.serverFrame.tick + MAX_AHEAD_TICKS)) {
          const own = state.frame.tick + 1 === tick ? values : undefined;
          state = { frame: predictNextFrame(context, state.frame, own, seen), previous: state.frame };
        }
        return state;
      },
      2 * MAX_AHEAD_TICKS,
    );
  }

  act(input: LocalInput): void {
    this.prediction.act(input, input.tick);
  }

  /**
   * Restarts the prediction from a server state. That state acknowledges every input up to its tick, even a lost one.
   */
  reconcile(frame: Frame, nowMs: number): void {
    if (frame.tick <= this.serverFrame.tick) return;
    const predictedTick = this.prediction.state.frame.tick;
    if (nowMs - this.reconciledAtMs < MS_PER_REPLAYED_TICK * (predictedTick - frame.tick)) return;
    const before = this.motion();
    this.serverFrame = frame;
    this.reconciledAtMs = nowMs;
    this.prediction.reconcile({ frame: surroundings(this.context, frame) }, frame.tick);
    const after = this.prediction.state.frame.tick === predictedTick && this.motion();
    if (before && after && this.context.isVisibleError(before.position, after.position))
      this.converger.correct(before, after, nowMs);
  }

  /** Puts the predicted player into the interpolated frame. `fraction` is how much of the newest tick has passed. */
  overlay(shown: Frame, fraction: number, nowMs: number): Frame {
    const { context, serverFrame } = this;
    const { player, layout, view } = context;
    const { frame, previous } = this.prediction.state;
    const predicted = context.interpolate(frame, previous, frame.tick - 1 + fraction);
    const predictedRow = rowOf(predicted.actors.ids, player);
    const shownRow = rowOf(shown.actors.ids, player);
    if (predictedRow < 0 || shownRow < 0) return shown;
    const position = this.converger.shown(context.positionAt(predicted.actors, predictedRow), nowMs);
    // A respawn that came early would take the camera to a place of which the server has sent nothing yet.
    const awaitsRespawn = context.game.visibility?.area && !isAlive(layout, shown.actors, shownRow);
    const columns = shown.actors.columns.map(({ name, values }, at) => {
      if (awaitsRespawn) return { name, values };
      // The rules' columns are never predicted, because a death or a point that is taken back is worse than a late one.
      const isFromServer = engineOf(layout.state[name]!) === 'rules';
      const value = isFromServer
        ? serverFrame.actors.columns[at]!.values[rowOf(serverFrame.actors.ids, player)]!
        : (position[context.axes.indexOf(name)] ?? predicted.actors.columns[at]!.values[predictedRow]!);
      return { name, values: values.with(shownRow, value) };
    });
    const objects = shown.objects.map((table) => {
      const predictedTable = predicted.objects.find(({ name }) => name === table.name);
      if (!predictedTable) return table;
      return view.predicted?.includes(table.name)
        ? predictedTable
        : mergeByOwner(table, predictedTable, player);
    });
    return { ...shown, actors: { ...shown.actors, columns }, objects };
  }

  /** The predicted position, with the velocity per millisecond. It is undefined across a death or a teleport. */
  private motion(): Motion | undefined {
    const { context } = this;
    const { frame, previous = frame } = this.prediction.state;
    const position = context.positionOf(frame);
    const earlier = context.positionOf(previous);
    if (!position || !earlier || !context.isPlausibleMove(earlier, position, 1)) return undefined;
    return { position, velocity: position.map((at, axis) => (at - earlier[axis]!) / context.tickMs) };
  }
}
