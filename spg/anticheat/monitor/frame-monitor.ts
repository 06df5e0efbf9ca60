import type { Layout } from '../../game/layout.generated.js';
import { column, matchRows, Origin } from '../../game/messages/frame.js';
import type { Frame, Violations } from '../../game/messages/wire.generated.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import { enableNeighbourIndex } from '../../twin/history/neighbour-index.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import { type Assessment, MatchMonitor, type MonitorSnapshot, SPREAD_SECONDS } from './match-monitor.js';

/** Watches a match of spg-online, as it is played or from its trace. */
export class FrameMonitor {
  readonly watch: MatchMonitor;
  private readonly rows: MatchTracks | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly detector: Detector | undefined,
    saved?: MonitorSnapshot,
  ) {
    this.watch = new MatchMonitor(layout.tickRate, detector, saved);
    this.rows = detector && new MatchTracks(detector.filter.format);
  }

  /** Takes a tick that no rollback will change. The reviews' blocks hold until the next call. */
  addFrame(frame: Frame): Assessment[] {
    const { rows, watch } = this;
    const { tick } = frame;
    const blocks = this.dueAfter(frame);
    const assessments = watch.addBlocks(blocks, this.detector?.measure(blocks) ?? [], tick);
    // With no blocks to read, nothing else would let the rules' evidence fade.
    const isDue = !rows && tick % Math.ceil(this.layout.tickRate) === 0;
    return isDue ? [...watch.players.keys()].map((player) => watch.assess(player, tick)) : assessments;
  }

  /** Takes such a tick, and gives the blocks to read now. With none, it gives what is left at the match's end. */
  dueAfter(frame?: Frame): Block[] {
    const { rows, watch } = this;
    if (!rows) return [];
    if (!frame) return watch.dueBlocks(rows.tracks, Infinity);
    this.addRows(rows, frame);
    return watch.dueBlocks(
      rows.tracks,
      frame.tick,
      Math.ceil(frame.inputs.ids.length / (SPREAD_SECONDS * this.layout.tickRate)),
    );
  }

  addViolations({ tick, offences }: Violations): Assessment[] {
    return offences.map(({ player, rule, rows }) =>
      this.watch.addViolation(String(player), tick, rule, rows),
    );
  }

  /** Reads what is left at the match's end. */
  finish(): Assessment[] {
    return this.rows ? this.watch.assessDueBlocks(this.rows.tracks, Infinity) : [];
  }

  /** Where anything stood in for a player's input, its cells are empty and the row counts as corrected. */
  private addRows(rows: MatchTracks, { tick, inputs, actors }: Frame): void {
    const { columns } = this.detector!.filter.format;
    const sources = columns.map(({ name, input }) => column(input ? inputs : actors, name));
    rows.forget(tick);
    enableNeighbourIndex(rows.tracks);
    const actorRows = matchRows(inputs.ids, actors.ids);
    const cells = new Array<number | undefined>(columns.length);
    for (let row = 0; row < actorRows.length; row++) {
      const isReal = inputs.origins[row] === Origin.real;
      for (const { input, at } of columns)
        cells[at] = input ? (isReal ? sources[at]![row] : undefined) : sources[at]![actorRows[row]!];
      rows.add(String(inputs.ids[row]), tick, cells, !isReal);
    }
  }
}
