import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { column, rowOf } from '../../game/messages/frame.js';
import type { Frame, GSp, Scenes } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, tickMs } from '../../game/timeline.js';
import { CHECK_ID, CHECK_TICKS, isCheckTick } from '../../twin/health-checks.js';
import { CategoryCodes } from '../../twin/history/category-codes.js';
import { append, newTrack, type SamplePoint, type Track } from '../../twin/history/track.js';
import { findSeries, gapCount, gapsForEach } from '../../twin/scenes.js';
import { nearestRowsFor } from '../../twin/timing.js';
import { SceneWriter } from '../../twin/twin.js';
import type { MatchView, PredictedTick, PredictionNeed, TwinFeedState, TwinSource } from './twin-source.js';

/** One request covers every gap length up to the cap. */
const GAPS = Array.from({ length: MAX_PREDICTED_TICKS }, (_, at) => at + 1);
/** A request can be lost, as when an AIM restarts, so an unanswered one is sent again after this many ticks. */
const RETRY_TICKS = 10;
const PLAYERS_PER_CHECK = 4;

/**
 * Writes the twin's scenes for a match that we run ourselves, and keeps its answers. It makes one request for each gap
 * in a player's input, and another when newer input from that player arrives.
 */
export class TwinFeed implements TwinSource {
  state: TwinFeedState = { questions: 0, byPlayer: new Map() };
  private readonly writer: SceneWriter;
  private readonly axes: string[];
  private readonly codes: CategoryCodes;
  /** The row that is being read. */
  private readonly values: Float64Array;

  constructor(private readonly layout: Layout) {
    this.writer = new SceneWriter({ layout });
    this.axes = positionColumns(layout);
    this.codes = new CategoryCodes(this.writer.format);
    this.values = new Float64Array(this.writer.format.columns.length);
  }

  get historyTicks(): number {
    return this.writer.windowRows + MAX_PREDICTED_TICKS;
  }

  requestsFor(needs: PredictionNeed[], match: MatchView): Scenes[] {
    const currentTick = match.latest.tick;
    const { byPlayer } = this.state;
    const due = needs.filter((need) => match.frameAt(need.tick) && !this.isRequested(need, currentTick));
    for (const need of due) {
      const earlier = byPlayer.get(need.player);
      // An earlier answer from the same tick serves until the new one arrives.
      const answer = earlier?.tick === need.tick ? earlier.answer : undefined;
      byPlayer.set(need.player, { ...need, askedAt: currentTick, answer });
    }
    const { inputs, state } = this.layout;
    const columns = Object.keys(due.some(({ wantsState }) => wantsState) ? { ...inputs, ...state } : inputs);
    return this.writer
      .splitIntoMessages(due)
      .map((batch) => this.scenes(`${currentTick}/${++this.state.questions}`, batch, GAPS, columns, match));
  }

  healthCheck(match: MatchView): Scenes[] {
    const { tick, inputs } = match.latest;
    if (!isCheckTick(tick)) return [];
    // The players take turns.
    const firstRow = PLAYERS_PER_CHECK * Math.floor(tick / CHECK_TICKS);
    const players = Array.from({ length: Math.min(PLAYERS_PER_CHECK, inputs.ids.length) }, (_, at) => ({
      player: inputs.ids[(firstRow + at) % inputs.ids.length]!,
      tick,
    }));
    const wanted = this.writer.format.columns.map(({ name }) => name);
    return [this.scenes(`${CHECK_ID}${tick}`, players, [1], wanted, match)];
  }

  receive(message: GSp): void {
    if (gapCount(message) !== GAPS.length || message.unanswered.includes('gse-ai')) return;
    message.players.forEach((player, scene) => {
      const request = this.state.byPlayer.get(Number(player));
      if (request && request.tick === message.ticks[scene]) request.answer = { message, scene };
    });
  }

  /** The twin may be a third party's, so its answer is checked. A value that is absent or not finite reads as NaN. */
  predictionFor(player: number, lastInputTick: number, tick: number): PredictedTick | undefined {
    const request = this.state.byPlayer.get(player);
    const gap = tick - lastInputTick;
    if (request?.tick !== lastInputTick || !request.answer || gap > GAPS.length) return undefined;
    const { message, scene } = request.answer;
    const valueOf = (name: string, ticks = gap): number => {
      const series = findSeries(message.columns, name);
      const value = series?.values[scene * GAPS.length + ticks - 1] ?? NaN;
      const number = this.layout.state[name]?.kind === 'category' ? Number(series?.categories[value]) : value;
      return Number.isFinite(number) ? number : NaN;
    };
    const inputs = Object.keys(this.layout.inputs).map((name) => valueOf(name));
    if (inputs.some(Number.isNaN)) return undefined;
    // The twin gives a position as the move since the last input, and the GSE needs the move within one tick.
    const stateOf = (name: string): number =>
      this.axes.includes(name) && gap > 1 ? valueOf(name) - valueOf(name, gap - 1) : valueOf(name);
    const hasState =
      message.unanswered.length === 0 && !this.axes.some((axis) => Number.isNaN(stateOf(axis)));
    return { inputs, stateOf: hasState ? stateOf : undefined };
  }

  /** Whether an equally good request has been answered, or was sent too recently to be repeated. */
  private isRequested({ player, tick, isMended }: PredictionNeed, currentTick: number): boolean {
    const request = this.state.byPlayer.get(player);
    if (request?.tick !== tick || (isMended && !request.isMended)) return false;
    return request.answer !== undefined || currentTick < request.askedAt + RETRY_TICKS;
  }

  private scenes(
    id: string,
    needs: Pick<PredictionNeed, 'player' | 'tick'>[],
    gaps: number[],
    wanted: string[],
    match: MatchView,
  ): Scenes {
    const samplePoints = needs.map(({ player, tick }) => this.samplePointOf(player, tick, match));
    return this.writer.scenes(samplePoints, {
      id,
      gaps: gapsForEach(samplePoints.length, gaps),
      wanted,
      timeoutMs: tickMs(this.layout) / 2,
    });
  }

  /** The rows of the player and of the one nearest to them, as a recording of the match would have them. */
  private samplePointOf(player: number, lastTick: number, match: MatchView): SamplePoint {
    const { windowRows } = this.writer;
    const firstTick = Math.max(0, lastTick - windowRows + 1);
    const track = this.trackOf(player, firstTick, lastTick, match);
    const tracks = [track];
    const neighbour = this.nearestPlayer(player, match.frameAt(lastTick)!);
    if (neighbour !== undefined) {
      // A scene holds fewer of the neighbour's rows. Those without input repeat the last, so the track starts with one.
      let tick = Math.max(firstTick, lastTick - nearestRowsFor(windowRows) + 1);
      while (tick > firstTick && !this.readInput(neighbour, match.frameAt(tick), match)) tick--;
      tracks.push(this.trackOf(neighbour, tick, lastTick, match));
    }
    return { track, row: track.length - 1, match: tracks };
  }

  private readInput(player: number, frame: Frame | undefined, match: MatchView): boolean {
    return frame !== undefined && match.readInput(player, frame, this.values);
  }

  private trackOf(player: number, firstTick: number, lastTick: number, match: MatchView): Track {
    const { format } = this.writer;
    const { values, codes } = this;
    const { inputCount } = format;
    const track = newTrack(
      { player: String(player), categories: codes.texts },
      format,
      lastTick - firstTick + 1,
    );
    const row = rowOf(match.latest.actors.ids, player);
    for (let tick = firstTick; tick <= lastTick; tick++) {
      const frame = match.frameAt(tick);
      if (!frame) continue;
      if (!this.readInput(player, frame, match)) values.fill(NaN, 0, inputCount);
      const { columns } = frame.actors;
      for (let at = 0; at < columns.length; at++) {
        const value = columns[at]!.values[row]!;
        values[inputCount + at] = Number.isFinite(value) ? value : NaN;
      }
      for (const at of format.categories)
        if (!Number.isNaN(values[at])) values[at] = codes.ofCell(at, values[at]!);
      append(format, track, tick, values);
    }
    return track;
  }

  /** It is undefined if the player is alone. A tie goes to the id that sorts first as text, as in a recording. */
  private nearestPlayer(player: number, { inputs, actors }: Frame): number | undefined {
    const positions = this.axes.map((axis) => column(actors, axis));
    const ownRow = rowOf(actors.ids, player);
    let nearest: number | undefined;
    let minSquared = Infinity;
    const [first = new Float32Array(actors.ids.length)] = positions;
    for (let row = 0; row < actors.ids.length; row++) {
      // One axis alone rules out most rows.
      if ((first[row]! - first[ownRow]!) ** 2 > minSquared) continue;
      const id = actors.ids[row]!;
      let squared = 0;
      for (const values of positions) squared += (values[row]! - values[ownRow]!) ** 2;
      const winsTie = squared === minSquared && (nearest === undefined || String(id) < String(nearest));
      if (!(squared < minSquared || winsTie)) continue;
      if (row === ownRow || rowOf(inputs.ids, id) < 0) continue;
      nearest = id;
      minSquared = squared;
    }
    return nearest;
  }
}
