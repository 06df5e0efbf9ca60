// How a game that we run ourselves feeds the twin: it asks once for a gap, and again when there is news of the player.
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { column, rowOf } from '../../game/messages/frame.js';
import type { Frame, GSp, Scenes } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, tickMs } from '../../game/timeline.js';
import { CHECK_ID, CHECK_TICKS, isCheckTick } from '../../twin/health-checks.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import type { SamplePoint } from '../../twin/history/track.js';
import { findSeries, gapCount, gapsForEach } from '../../twin/scenes.js';
import { SceneWriter } from '../../twin/twin.js';
import type { MatchView, PredictedTick, PredictionNeed, TwinFeedState, TwinSource } from './twin-source.js';

const GAPS = Array.from({ length: MAX_PREDICTED_TICKS }, (_, at) => at + 1);
/** A question can be lost, as when an AIM restarts, so one with no answer is put again after so many ticks. */
const PATIENCE_TICKS = 10;
const CHECKED_PLAYERS = 4;

export class TwinFeed implements TwinSource {
  state: TwinFeedState = { questions: 0, byPlayer: new Map() };
  private readonly writer: SceneWriter;
  private readonly axes: string[];

  constructor(private readonly layout: Layout) {
    this.writer = new SceneWriter({ layout });
    this.axes = positionColumns(layout);
  }

  get historyTicks(): number {
    return this.writer.windowRows + MAX_PREDICTED_TICKS;
  }

  requestsFor(needs: PredictionNeed[], match: MatchView): Scenes[] {
    const { tick: now } = match.latest;
    const { byPlayer } = this.state;
    const fresh = needs.filter(({ player, tick, isMended }) => {
      const asked = byPlayer.get(player);
      const isKnown = asked?.tick === tick && (asked.isMended || !isMended);
      return match.frameAt(tick) && !(isKnown && (asked.answer || now < asked.askedAt + PATIENCE_TICKS));
    });
    for (const need of fresh) {
      const earlier = byPlayer.get(need.player);
      byPlayer.set(need.player, {
        ...need,
        askedAt: now,
        answer: earlier?.tick === need.tick ? earlier.answer : undefined,
      });
    }
    const { inputs, state } = this.layout;
    const wanted = Object.keys(fresh.some(({ wantsState }) => wantsState) ? { ...inputs, ...state } : inputs);
    return this.writer
      .splitIntoMessages(fresh)
      .map((some) => this.scenes(`${now}/${++this.state.questions}`, some, GAPS, wanted, match));
  }

  healthCheck(match: MatchView): Scenes[] {
    const { tick, inputs } = match.latest;
    if (!isCheckTick(tick)) return [];
    const players = Array.from({ length: Math.min(CHECKED_PLAYERS, inputs.ids.length) }, (_, at) => ({
      player: inputs.ids[(CHECKED_PLAYERS * Math.floor(tick / CHECK_TICKS) + at) % inputs.ids.length]!,
      tick,
    }));
    const wanted = this.writer.format.columns.map(({ name }) => name);
    return [this.scenes(`${CHECK_ID}${tick}`, players, [1], wanted, match)];
  }

  receive(message: GSp): void {
    if (gapCount(message) !== GAPS.length || message.unanswered.includes('gse-ai')) return;
    message.players.forEach((player, scene) => {
      const asked = this.state.byPlayer.get(Number(player));
      if (asked && asked.tick === message.ticks[scene]) asked.answer = { message, scene };
    });
  }

  /** The twin may be anyone's, so a value that is absent or not finite is NaN. */
  predictionFor(player: number, heardTick: number, tick: number): PredictedTick | undefined {
    const asked = this.state.byPlayer.get(player);
    const gap = tick - heardTick;
    if (asked?.tick !== heardTick || !asked.answer || gap > GAPS.length) return undefined;
    const { message, scene } = asked.answer;
    const valueOf = (name: string, ticks = gap): number => {
      const series = findSeries(message.columns, name);
      const value = series?.values[scene * GAPS.length + ticks - 1] ?? NaN;
      const number = this.layout.state[name]?.kind === 'category' ? Number(series?.categories[value]) : value;
      return Number.isFinite(number) ? number : NaN;
    };
    const inputs = Object.keys(this.layout.inputs).map((name) => valueOf(name));
    if (inputs.some(Number.isNaN)) return undefined;
    const stateOf = (name: string): number =>
      this.axes.includes(name) && gap > 1 ? valueOf(name) - valueOf(name, gap - 1) : valueOf(name);
    const hasState =
      message.unanswered.length === 0 && !this.axes.some((axis) => Number.isNaN(stateOf(axis)));
    return { inputs, stateOf: hasState ? stateOf : undefined };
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
    const { format, windowRows } = this.writer;
    const tracks = new MatchTracks(format);
    const cells = new Array<number | undefined>(format.columns.length);
    for (const id of [player, ...this.nearestTo(player, match.frameAt(lastTick)!)]) {
      for (let tick = lastTick - windowRows + 1; tick <= lastTick; tick++) {
        const frame = match.frameAt(tick);
        if (!frame || tick < 0) continue;
        const [input, row] = [match.inputAt(id, frame), rowOf(frame.actors.ids, id)];
        for (let at = 0; at < cells.length; at++)
          cells[at] =
            at < format.inputCount ? input?.[at] : frame.actors.columns[at - format.inputCount]!.values[row];
        tracks.add(String(id), tick, cells);
      }
    }
    return tracks.latest(String(player))!;
  }

  /** None if the player is alone. Of those equally near, it is the first by name, as in a recording. */
  private nearestTo(player: number, { inputs, actors }: Frame): number[] {
    const positions = this.axes.map((axis) => column(actors, axis));
    const own = rowOf(actors.ids, player);
    let [nearest, least] = [[] as number[], Infinity];
    for (let row = 0; row < actors.ids.length; row++) {
      let squared = 0;
      for (const values of positions) squared += (values[row]! - values[own]!) ** 2;
      if (row === own || !(squared <= least) || rowOf(inputs.ids, actors.ids[row]!) < 0) continue;
      [nearest, least] = [[...(squared === least ? nearest : []), actors.ids[row]!], squared];
    }
    return nearest.sort((a, b) => (String(a) < String(b) ? -1 : 1)).slice(0, 1);
  }
}
