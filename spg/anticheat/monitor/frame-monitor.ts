import type { Layout } from '../../game/layout.generated.js';
import { column, matchRows, Origin } from '../../game/messages/frame.js';
import type { Frame, Violations } from '../../game/messages/wire.generated.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import { enableNeighbourIndex } from '../../twin/history/neighbour-index.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import type { Staleness } from '../staleness/recent-matches.js';
import { type Assessment, MatchMonitor, type MonitorSnapshot, SPREAD_SECONDS } from './match-monitor.js';

/** Feeds the frames of an spg-online match to a `MatchMonitor`, as the match is played or from its trace. */
export class FrameMonitor {
  readonly monitor: MatchMonitor;
  /** The players' recent rows. With no detector, none are stored. */
  private readonly history: MatchTracks | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly detector: Detector | undefined,
    saved?: MonitorSnapshot,
    staleness?: Staleness,
  ) {
    this.monitor = new MatchMonitor(layout.tickRate, detector, saved, staleness);
    this.history = detector && new MatchTracks(detector.filter.format);
  }

  /** Adds a frame that no rollback will change. The assessments' blocks are valid until the next call. */
  addFrame(frame: Frame): Assessment[] {
    const { monitor } = this;
    const { tick } = frame;
    if (this.detector) return this.assessBlocks(this.storeFrame(frame), tick);
    // With no blocks to measure, nothing else would lift a flag of the rules, so each player is assessed once a second.
    if (tick % Math.ceil(this.layout.tickRate) !== 0) return [];
    return [...monitor.players.keys()].map((player) => monitor.assess(player, tick));
  }

  addViolations({ tick, offences }: Violations): Assessment[] {
    return offences.map(({ player, rule, rows }) =>
      this.monitor.addViolation(String(player), tick, rule, rows),
    );
  }

  /** Assesses the play that is left at the match's end. */
  finish(): Assessment[] {
    return this.assessBlocks(this.remainingBlocks(), Infinity);
  }

  /** Like `addFrame`, for a caller that measures blocks itself: it returns the blocks that are due after this frame. */
  storeFrame(frame: Frame): Block[] {
    const { history } = this;
    if (!history) return [];
    this.addRows(history, frame);
    const blocksPerTick = Math.ceil(frame.inputs.ids.length / (SPREAD_SECONDS * this.layout.tickRate));
    return this.monitor.dueBlocks(history.tracks, frame.tick, blocksPerTick);
  }

  /** The blocks that are left at the match's end. */
  remainingBlocks(): Block[] {
    return this.monitor.dueBlocks(this.history?.tracks ?? [], Infinity);
  }

  private assessBlocks(blocks: Block[], tick: number): Assessment[] {
    return this.monitor.addBlocks(blocks, this.detector?.measure(blocks) ?? [], tick);
  }

  /** Where the server substituted a player's input, the row gets empty input cells and is marked as corrected. */
  private addRows(history: MatchTracks, { tick, inputs, actors }: Frame): void {
    const { columns } = this.detector!.filter.format;
    const sources = columns.map(({ name, input }) => column(input ? inputs : actors, name));
    history.forget(tick);
    enableNeighbourIndex(history.tracks);
    const actorRows = matchRows(inputs.ids, actors.ids);
    const cells = new Array<number | undefined>(columns.length);
    for (let row = 0; row < actorRows.length; row++) {
      const hasRealInput = inputs.origins[row] === Origin.real;
      for (const { input, at } of columns) {
        if (input) cells[at] = hasRealInput ? sources[at]![row] : undefined;
        else cells[at] = sources[at]![actorRows[row]!];
      }
      history.add(String(inputs.ids[row]), tick, cells, !hasRealInput);
    }
  }
}
