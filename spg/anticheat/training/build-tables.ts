// Builds the tables that `Bounds` looks play up in.
import { quantile } from '../../../netcode/quantile.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Track } from '../../twin/history/track.js';
import { type Block, changesAt, forEachStep, speedAt } from '../evidence-filter.js';
import {
  byKey,
  type KeyedRange,
  KEYS_PER_CONTEXT,
  type MovementTables,
  TableKeys,
} from '../signals/movement-tables.js';
import { usualSize } from './resolutions.js';

/** A range holds all but this share of honest values on each side. */
const TAIL = 0.1;
const FEWEST_VALUES = 5;
const MAX_RANGES = 100_000;
/** A state has a fixed length if its range is no wider than this. */
const FIXED_LENGTH = 1.1;
const SHARED = { contexts: 4, width: 1.1 };
/** Of the usual speed. */
const STANDING = 0.15;
const MAX_CONTEXTS_TRIED = 3;
const CHOOSING_BLOCKS = 4000;
/** Jumps are judged only in states that this share of players were in. A rarer one may be someone's special move. */
const WITNESS_SHARE = 0.25;
/** A state is one of teleporting if over this share of the steps into it are teleports. */
const TELEPORT_SHARE = 0.005;
/** The fastest step counts as at most this many times the next fastest. */
const LONE_LEAD = 1.25;
/** A respawn's mark changes at most teleports, and seldom otherwise. */
const MARK = { ofTeleports: 0.5, ofSteps: 0.02 };

type Columns = Pick<MovementTables, 'state' | 'context'>;

class Tally {
  private readonly values = new Map<number, number[]>();

  add(key: number, value: number): void {
    if (Number.isNaN(key + value)) return;
    const values = this.values.get(key);
    if (values) values.push(value);
    else this.values.set(key, [value]);
  }

  ranges(): KeyedRange[] {
    const common = [...this.values].filter(([, { length }]) => length >= FEWEST_VALUES);
    return common
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MAX_RANGES)
      .map(([key, values]) => {
        const sorted = Float32Array.from(values).sort();
        const cut = Math.floor(TAIL * sorted.length);
        return [key, short(sorted[cut]!), short(sorted.at(-1 - cut)!)];
      });
  }
}

/** The steps into one state. */
class Arrivals {
  private readonly teleports: number[] = [];
  /** Each player's fastest, teleports apart. */
  private readonly byPlayer = new Map<Track, number>();
  private steps = 0;

  constructor(private readonly teleportSpeed: number) {}

  get players(): number {
    return this.byPlayer.size;
  }

  add(track: Track, speed: number): void {
    const isTeleport = speed >= this.teleportSpeed;
    this.steps++;
    if (isTeleport) this.teleports.push(speed);
    this.byPlayer.set(track, Math.max(this.byPlayer.get(track) ?? 0, isTeleport ? 0 : speed));
  }

  /**
   * No one step decides it. Teleports do only in a state that is made of them: elsewhere they count as jumps, and the
   * sign learns how often honest players make one.
   */
  fastest(): number {
    const isOfTeleports = this.teleports.length > Math.max(1, TELEPORT_SHARE * this.steps);
    const [first = 0, second = first] = [...(isOfTeleports ? this.teleports : this.byPlayer.values())].sort(
      (a, b) => b - a,
    );
    return Math.min(first, LONE_LEAD * second);
  }
}

function short(value: number): number {
  return Number(value.toPrecision(4));
}

/** Adds the ranges whose top most contexts agree on, which then hold for one that was never seen. */
function withShared(ranges: KeyedRange[]): KeyedRange[] {
  const alike = new Map<number, KeyedRange[]>();
  for (const range of ranges) {
    const key = range[0] % KEYS_PER_CONTEXT;
    alike.set(key, [...(alike.get(key) ?? []), range]);
  }
  const shared = [...alike].flatMap(([key, all]): KeyedRange[] => {
    const [lows, highs] = [all.map((range) => range[1]), all.map((range) => range[2])];
    const high = quantile(highs, 0.75)!;
    const isAgreed = all.length >= SHARED.contexts && high <= SHARED.width * quantile(highs, 0.25)!;
    return isAgreed ? [[key, quantile(lows, 0.25)!, high]] : [];
  });
  return [...ranges, ...shared];
}

function speedsOf(format: RowFormat, blocks: Block[]): number[] {
  const speeds: number[] = [];
  for (const block of blocks)
    forEachStep(block, (row) => void speeds.push(speedAt(format, block.track, row)));
  return speeds.filter((speed) => speed > 0);
}

/** So many blocks, from all over. */
function thinned(blocks: Block[]): Block[] {
  const stride = Math.ceil(blocks.length / CHOOSING_BLOCKS);
  return blocks.filter((_, at) => at % stride === 0);
}

export function buildTables(format: RowFormat, blocks: Block[], columns: Columns): MovementTables {
  const keys = new TableKeys(format, columns);
  const sample = speedsOf(format, thinned(blocks));
  const leastSpeed = STANDING * usualSize(sample);
  const fast = quantile(sample, 0.99) ?? Infinity;
  const [speeds, durations] = [new Tally(), new Tally()];
  const states = format.profile.vocabularies[columns.state ?? -1]?.length ?? 1;
  const arrivals = Array.from(
    { length: states },
    () => new Arrivals(format.profile.teleportSpeed ?? Infinity),
  );
  const respawnMarks = findRespawnMarks(format, blocks);
  for (const block of blocks) {
    const { track } = block;
    forEachStep(block, (row, run) => {
      durations.add(keys.state(track, row - 1), keys.duration(track, row, run));
      const speed = speedAt(format, track, row);
      if (speed > fast && respawnMarks.some((column) => changesAt(format, track, row, column))) return;
      if (speed >= 0) arrivals[keys.state(track, row)]?.add(track, speed);
      if (!(speed > leastSpeed)) return;
      const own = keys.contextPart(track, row - 1);
      speeds.add(own + keys.speedKey(track, row - 1), speed);
      speeds.add(own + keys.agedKey(track, row - 1, run - 1), speed);
    });
  }
  const witnesses = Math.ceil(WITNESS_SHARE * new Set(blocks.map(({ track }) => track)).size);
  return {
    ...columns,
    leastSpeed,
    speeds: withShared(speeds.ranges()),
    durations: durations.ranges().filter(([, low, high]) => high <= FIXED_LENGTH * low),
    fastest: arrivals.map((each) =>
      each.players >= witnesses && fast < Infinity ? short(Math.max(fast, each.fastest())) : null,
    ),
    respawnMarks,
  };
}

function findRespawnMarks(format: RowFormat, blocks: Block[]): number[] {
  const candidates = format.columns.filter(({ kind }) => kind === 'category' || kind === 'number');
  const count = (among: Block[], least: number): { steps: number; changes: number[] } => {
    const counts = { steps: 0, changes: candidates.map(() => 0) };
    for (const block of among) {
      forEachStep(block, (row) => {
        if (!(speedAt(format, block.track, row) >= least)) return;
        counts.steps++;
        candidates.forEach(
          ({ at }, each) => (counts.changes[each]! += Number(changesAt(format, block.track, row, at))),
        );
      });
    }
    return counts;
  };
  const [teleports, all] = [
    count(blocks, format.profile.teleportSpeed ?? Infinity),
    count(thinned(blocks), 0),
  ];
  return candidates
    .filter((_, each) => teleports.changes[each]! > MARK.ofTeleports * teleports.steps)
    .filter((spec) => all.changes[candidates.indexOf(spec)]! < MARK.ofSteps * all.steps)
    .map(({ at }) => at);
}

/** The interval score of speeds, on a logarithmic scale. What `tables` lack is judged by `plain`. */
function misfit(format: RowFormat, blocks: Block[], tables: MovementTables, plain: MovementTables): number {
  const lookups = [tables, plain].map((each) => ({
    keys: new TableKeys(format, each),
    ranges: byKey(each.speeds),
  }));
  let loss = 0;
  for (const block of blocks) {
    forEachStep(block, (row) => {
      const speed = speedAt(format, block.track, row);
      if (!(speed > plain.leastSpeed)) return;
      const [own, fallback] = lookups.map(({ keys, ranges }) =>
        ranges.get(keys.contextPart(block.track, row - 1) + keys.speedKey(block.track, row - 1)),
      );
      if (!fallback) return;
      const [, low, high] = own ?? fallback;
      loss += Math.log(high / low) + Math.log(Math.max(1, low / speed, speed / high)) / TAIL;
    });
  }
  return loss;
}

/**
 * The state is the predicted category with the most values. The context is whichever makes the speeds of `checked`
 * players best known, if any does.
 */
export function chooseColumns(format: RowFormat, training: Block[], checked: Block[]): Columns {
  const size = (column: number): number => format.profile.vocabularies[column]!.length;
  const categories = format.columns
    .filter(({ kind, at }) => kind === 'category' && size(at) > 1)
    .sort((a, b) => size(b.at) - size(a.at));
  const state = categories.find(({ owner }) => owner)?.at ?? null;
  const contexts = categories.filter(({ owner }) => !owner).slice(0, MAX_CONTEXTS_TRIED);
  if (contexts.length === 0) return { state, context: null };
  const tried = [null, ...contexts.map(({ at }) => at)].map((context) =>
    buildTables(format, thinned(training), { state, context }),
  );
  const losses = tried.map((tables) => misfit(format, thinned(checked), tables, tried[0]!));
  return { state, context: tried[losses.indexOf(Math.min(...losses))]!.context };
}
