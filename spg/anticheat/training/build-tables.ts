// Builds the tables of honest movement that `MovementLimits` looks play up in.
import { quantile } from '../../../netcode/quantile.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Track } from '../../twin/history/track.js';
import { type Block, changesAt, forEachStep, speedAt } from '../evidence-filter.js';
import {
  byKey,
  type KeyColumns,
  type KeyedRange,
  KEYS_PER_CONTEXT,
  type MovementTables,
  TableKeys,
} from '../signals/movement-tables.js';
import { typicalSize } from './resolutions.js';

/** A range leaves out this share of the honest values at each end. */
const TAIL_SHARE = 0.1;
const MIN_VALUES_PER_RANGE = 5;
const MAX_RANGES = 100_000;
/** A state has a fixed length if its longest duration is at most this many times its shortest. */
const FIXED_LENGTH_RATIO = 1.1;
/** A range is shared if this many contexts have it, and the quartiles of their top speeds are within this ratio. */
const SHARED_RANGE = { minContexts: 4, maxRatio: 1.1 };
/** A player below this share of the typical speed counts as standing still. */
const STANDING_SHARE = 0.15;
const MAX_CONTEXTS_TRIED = 3;
const MAX_SAMPLED_BLOCKS = 4000;
/** Jumps are judged only in states that this share of players were in. A rarer state may be someone's special move. */
const MIN_PLAYER_SHARE = 0.25;
/** Teleports belong to a state if over this share of the steps into it are teleports. */
const TELEPORT_SHARE = 0.005;
/** The fastest step counts as at most this many times the next fastest, so that one outlier does not set a limit. */
const MAX_LEAD = 1.25;
/** A column marks respawns if it changes at most teleports, and seldom at other steps. */
const RESPAWN_MARK = { minShareOfTeleports: 0.5, maxShareOfSteps: 0.02 };

/** Collects values under keys, and gives the range of each key that has enough of them. */
class RangeCollector {
  private readonly values = new Map<number, number[]>();

  add(key: number, value: number): void {
    if (Number.isNaN(key) || Number.isNaN(value)) return;
    const values = this.values.get(key);
    if (values) values.push(value);
    else this.values.set(key, [value]);
  }

  ranges(): KeyedRange[] {
    return [...this.values]
      .filter(([, { length }]) => length >= MIN_VALUES_PER_RANGE)
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MAX_RANGES)
      .map(([key, values]) => {
        const sorted = Float32Array.from(values).sort();
        const trimmed = Math.floor(TAIL_SHARE * sorted.length);
        return [key, toFourDigits(sorted[trimmed]!), toFourDigits(sorted.at(-1 - trimmed)!)];
      });
  }
}

/** Collects the speeds of the steps into one state, to find the fastest honest one. */
class StepsIntoState {
  private readonly teleports: number[] = [];
  /** Each player's fastest step that was no teleport. */
  private readonly fastestByPlayer = new Map<Track, number>();
  private stepCount = 0;

  constructor(private readonly teleportSpeed: number) {}

  get playerCount(): number {
    return this.fastestByPlayer.size;
  }

  add(track: Track, speed: number): void {
    const isTeleport = speed >= this.teleportSpeed;
    this.stepCount++;
    if (isTeleport) this.teleports.push(speed);
    this.fastestByPlayer.set(track, Math.max(this.fastestByPlayer.get(track) ?? 0, isTeleport ? 0 : speed));
  }

  /**
   * Teleports set the limit only in a state that they belong to. In any other state they count as jumps, and the jump
   * signal's baseline learns how often honest players make one.
   */
  fastest(): number {
    const hasTeleports = this.teleports.length > Math.max(1, TELEPORT_SHARE * this.stepCount);
    const speeds = hasTeleports ? this.teleports : [...this.fastestByPlayer.values()];
    const [first = 0, second = first] = speeds.toSorted((a, b) => b - a);
    return Math.min(first, MAX_LEAD * second);
  }
}

function toFourDigits(value: number): number {
  return Number(value.toPrecision(4));
}

/** Adds a range for each key whose top speed most contexts agree on. It then holds for a context with none of its own. */
function withSharedRanges(ranges: KeyedRange[]): KeyedRange[] {
  const byPlainKey = new Map<number, KeyedRange[]>();
  for (const range of ranges) {
    const key = range[0] % KEYS_PER_CONTEXT;
    byPlainKey.set(key, [...(byPlainKey.get(key) ?? []), range]);
  }
  const shared = [...byPlainKey].flatMap(([key, contexts]): KeyedRange[] => {
    const lows = contexts.map(([, low]) => low);
    const highs = contexts.map(([, , high]) => high);
    const high = quantile(highs, 0.75)!;
    const isAgreed =
      contexts.length >= SHARED_RANGE.minContexts && high <= SHARED_RANGE.maxRatio * quantile(highs, 0.25)!;
    return isAgreed ? [[key, quantile(lows, 0.25)!, high]] : [];
  });
  return [...ranges, ...shared];
}

function movingSpeeds(format: RowFormat, blocks: Block[]): number[] {
  const speeds: number[] = [];
  for (const block of blocks)
    forEachStep(block, (row) => void speeds.push(speedAt(format, block.track, row)));
  return speeds.filter((speed) => speed > 0);
}

function sampleBlocks(blocks: Block[]): Block[] {
  const stride = Math.ceil(blocks.length / MAX_SAMPLED_BLOCKS);
  return blocks.filter((_, at) => at % stride === 0);
}

/** Counts the steps of at least `minSpeed`, and how many of those change each of `columns`. */
function countChanges(
  format: RowFormat,
  blocks: Block[],
  columns: number[],
  minSpeed: number,
): { steps: number; changes: number[] } {
  const counts = { steps: 0, changes: columns.map(() => 0) };
  for (const block of blocks) {
    forEachStep(block, (row) => {
      if (!(speedAt(format, block.track, row) >= minSpeed)) return;
      counts.steps++;
      columns.forEach((column, at) => {
        if (changesAt(format, block.track, row, column)) counts.changes[at]!++;
      });
    });
  }
  return counts;
}

function findRespawnMarks(format: RowFormat, blocks: Block[]): number[] {
  const candidates = format.columns
    .filter(({ kind }) => kind === 'category' || kind === 'number')
    .map(({ at }) => at);
  const teleports = countChanges(format, blocks, candidates, format.profile.teleportSpeed ?? Infinity);
  const all = countChanges(format, sampleBlocks(blocks), candidates, 0);
  return candidates.filter(
    (_, at) =>
      teleports.changes[at]! > RESPAWN_MARK.minShareOfTeleports * teleports.steps &&
      all.changes[at]! < RESPAWN_MARK.maxShareOfSteps * all.steps,
  );
}

export function buildTables(format: RowFormat, blocks: Block[], columns: KeyColumns): MovementTables {
  const keys = new TableKeys(format, columns);
  const sampledSpeeds = movingSpeeds(format, sampleBlocks(blocks));
  const standingSpeed = STANDING_SHARE * typicalSize(sampledSpeeds);
  const p99Speed = quantile(sampledSpeeds, 0.99) ?? Infinity;
  const teleportSpeed = format.profile.teleportSpeed ?? Infinity;
  const stateCount = format.profile.vocabularies[columns.state ?? -1]?.length ?? 1;
  const respawnMarks = findRespawnMarks(format, blocks);

  const speeds = new RangeCollector();
  const durations = new RangeCollector();
  const stepsByState = Array.from({ length: stateCount }, () => new StepsIntoState(teleportSpeed));
  for (const block of blocks) {
    const { track } = block;
    forEachStep(block, (row, run) => {
      durations.add(keys.state(track, row - 1), keys.duration(track, row, run));
      const speed = speedAt(format, track, row);
      const isRespawn =
        speed > p99Speed && respawnMarks.some((column) => changesAt(format, track, row, column));
      if (isRespawn || Number.isNaN(speed)) return;
      stepsByState[keys.state(track, row)]?.add(track, speed);
      if (speed <= standingSpeed) return;
      const context = keys.contextOffset(track, row - 1);
      speeds.add(context + keys.anyAgeKey(track, row - 1), speed);
      speeds.add(context + keys.agedKey(track, row - 1, run - 1), speed);
    });
  }

  const minPlayers = Math.ceil(MIN_PLAYER_SHARE * new Set(blocks.map(({ track }) => track)).size);
  return {
    ...columns,
    leastSpeed: standingSpeed,
    speeds: withSharedRanges(speeds.ranges()),
    durations: durations.ranges().filter(([, low, high]) => high <= FIXED_LENGTH_RATIO * low),
    fastest: stepsByState.map((steps) =>
      steps.playerCount >= minPlayers && p99Speed < Infinity
        ? toFourDigits(Math.max(p99Speed, steps.fastest()))
        : null,
    ),
    respawnMarks,
  };
}

/**
 * Scores how well the speed ranges of `tables` fit some blocks, by the interval score on a logarithmic scale: a range's
 * width, plus a penalty for a speed outside it. Lower is better. Where `tables` have no range, `fallback`'s is used.
 */
function intervalScore(
  format: RowFormat,
  blocks: Block[],
  tables: MovementTables,
  fallback: MovementTables,
): number {
  const lookups = [tables, fallback].map((each) => ({
    keys: new TableKeys(format, each),
    ranges: byKey(each.speeds),
  }));
  let score = 0;
  for (const block of blocks) {
    forEachStep(block, (row) => {
      const speed = speedAt(format, block.track, row);
      if (!(speed > fallback.leastSpeed)) return;
      const [range, fallbackRange] = lookups.map(({ keys, ranges }) =>
        ranges.get(keys.contextOffset(block.track, row - 1) + keys.anyAgeKey(block.track, row - 1)),
      );
      if (!fallbackRange) return;
      const [, low, high] = range ?? fallbackRange;
      score += Math.log(high / low) + Math.log(Math.max(1, low / speed, speed / high)) / TAIL_SHARE;
    });
  }
  return score;
}

/**
 * Chooses the columns to key the tables by. The state is the predicted category with the most values. The context is
 * the unpredicted category whose tables best fit the speeds of the validation players, if any beats having none.
 */
export function chooseKeyColumns(format: RowFormat, training: Block[], validation: Block[]): KeyColumns {
  const valueCount = (column: number): number => format.profile.vocabularies[column]!.length;
  const categories = format.columns
    .filter(({ kind, at }) => kind === 'category' && valueCount(at) > 1)
    .sort((a, b) => valueCount(b.at) - valueCount(a.at));
  const state = categories.find(({ owner }) => owner)?.at ?? null;
  const contexts = categories.filter(({ owner }) => !owner).slice(0, MAX_CONTEXTS_TRIED);
  if (contexts.length === 0) return { state, context: null };
  const tablesWith = (context: number | null): MovementTables =>
    buildTables(format, sampleBlocks(training), { state, context });
  const withoutContext = tablesWith(null);
  const candidates = [withoutContext, ...contexts.map(({ at }) => tablesWith(at))];
  const scores = candidates.map((tables) =>
    intervalScore(format, sampleBlocks(validation), tables, withoutContext),
  );
  return { state, context: candidates[scores.indexOf(Math.min(...scores))]!.context };
}
