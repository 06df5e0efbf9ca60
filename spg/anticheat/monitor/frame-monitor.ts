import type { Layout } from '../../game/layout.generated.js';
import type { Frame, Violations } from '../../game/messages/wire.generated.js';
import { FrameTracks } from '../../twin/history/frame-tracks.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import type { Staleness } from '../staleness/recent-matches.js';
import { type Assessment, MatchMonitor, type MonitorSnapshot, SPREAD_SECONDS } from './match-monitor.js';
import { type AuditBudget, MatchTurns } from './match-turns.js';

/** In a match that is judged in turns, rows are stored this many frames at a time, which delays a verdict as much. */
const BATCH_FRAMES = 16;

export interface FrameMonitorOptions {
  /** How many players the match has, if that is known before its first frame. */
  players?: number;
  saved?: MonitorSnapshot;
  staleness?: Staleness;
  /** With none, or if all `players` fit in it, all play is judged. */
  budget?: AuditBudget;
}

/** The furthest back that a signal, a network or the classifier reads, with time for a block to wait until it is judged. */
function historyTicksOf({ filter, twin, windows }: Detector): number {
  const { timing, profile } = filter.format;
  const networkTicks = (twin?.windowRows ?? 0) * profile.spacing;
  return (
    Math.max(timing.maxAhead, networkTicks, windows?.ticks ?? 0) +
    Math.max(timing.lookBack, 2 * filter.blockTicks)
  );
}

/** Feeds the frames of an spg-online match to a `MatchMonitor`, as the match is played or from its trace. */
export class FrameMonitor {
  readonly monitor: MatchMonitor;
  /** The players' recent rows. With no detector, none are stored. */
  private readonly history: FrameTracks | undefined;
  private readonly turns: MatchTurns | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly detector: Detector | undefined,
    { players = 0, saved, staleness, budget }: FrameMonitorOptions,
  ) {
    const takesTurns = budget !== undefined && players > budget.atATime;
    const isVoter = (player: string): boolean => !takesTurns || budget.schedule.panel.includes(player);
    this.monitor = new MatchMonitor(layout.tickRate, detector, saved, staleness, isVoter);
    if (!detector) return;
    this.history = new FrameTracks(detector.filter.format, {
      historyTicks: historyTicksOf(detector),
      players,
      batchFrames: takesTurns ? BATCH_FRAMES : 1,
    });
    if (takesTurns) this.turns = new MatchTurns(detector, this.history, this.monitor, budget);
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
    history.add(frame);
    if (this.turns) return this.turns.dueBlocks(frame.tick);
    const blocksPerTick = Math.ceil(frame.inputs.ids.length / (SPREAD_SECONDS * this.layout.tickRate));
    return this.monitor.dueBlocks(history.tracks, frame.tick, blocksPerTick);
  }

  /** The blocks that are left at the match's end. */
  remainingBlocks(): Block[] {
    return this.turns?.remainingBlocks() ?? this.monitor.dueBlocks(this.history?.tracks ?? [], Infinity);
  }

  private assessBlocks(blocks: Block[], tick: number): Assessment[] {
    return this.monitor.addBlocks(blocks, this.detector?.measure(blocks) ?? [], tick);
  }
}
