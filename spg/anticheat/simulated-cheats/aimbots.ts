// Simulated aimbots on recorded view angles. They change the view alone, so the player moves and hits as recorded.
import type { Random } from '../../../netcode/random.js';
import { extent } from '../../statistics.js';
import { cellOf, type Track } from '../../twin/history/track.js';
import { isHeld } from '../aim/buttons.js';
import { wrapDegrees } from '../aim/view-geometry.js';
import { AimbotSetup, type Target } from './aimbot-setup.js';
import { type ApplyCheat, type CheatSettings, mapColumns } from './cheat.js';
import { pitchOnto } from './pitch.js';

interface AimbotStyle {
  /** Each tick, the view turns by its error divided by this. */
  smoothTicks: number;
  /** How long before a shot it starts. */
  leadSeconds: number;
  /** The share of the shots that it aims. */
  share: number;
}

/** The ticks at which a shot's button is pressed and released. */
interface Burst {
  from: number;
  to: number;
}

const SMOOTH_LEAD_SECONDS = 0.3;
/** After a shot, the view returns to the recorded one with this time constant. */
const RETURN_SECONDS = 0.3;
/** An aimbot lets go of a target after this long, even if the button is still held. */
const LONGEST_BURST_SECONDS = 1;
/** In a game with no button, a player is taken to shoot this often and for this long. */
const ASSUMED_SHOTS = { perSecond: 0.5, seconds: 0.2 };
const MAX_DECIMALS = 6;

function burstsOf({ filter, shot }: AimbotSetup, track: Track, random: Random): Burst[] {
  const { tickRate } = filter.format.layout;
  const bursts: Burst[] = [];
  const isHeldAt = (row: number): boolean =>
    isHeld(shot!, cellOf(filter.format, { track, row, match: [] }, shot!.column));
  for (let row = 1; row < track.length; row++) {
    const tick = track.ticks[row]!;
    const last = bursts.at(-1);
    if (!shot) {
      if (random() < (ASSUMED_SHOTS.perSecond * (tick - track.ticks[row - 1]!)) / tickRate)
        bursts.push({ from: tick, to: tick + ASSUMED_SHOTS.seconds * tickRate });
    } else if (isHeldAt(row) && !isHeldAt(row - 1)) bursts.push({ from: tick, to: tick });
    else if (isHeldAt(row) && last) last.to = Math.min(tick, last.from + LONGEST_BURST_SECONDS * tickRate);
  }
  return bursts;
}

/** The target at each row. It is the one nearest to the view when the aimbot starts, for as long as they are in play. */
function lockedTargets(
  setup: AimbotSetup,
  track: Track,
  match: Track[],
  bursts: Burst[],
): (Target | undefined)[] {
  let next = 0;
  let locked: Target | undefined;
  return Array.from(track.ticks.subarray(0, track.length), (tick, row) => {
    while (next < bursts.length && bursts[next]!.to < tick) next++;
    const isActive = tick >= (bursts[next]?.from ?? Infinity) && setup.filter.isUsable(track, row);
    const targets = isActive ? setup.targetsAt({ track, row, match }) : [];
    locked = targets.find(({ player }) => player === locked?.player) ?? targets[0];
    return locked;
  });
}

/** Returns a function that writes an angle as the recorded ones are: in their range, and with their decimals. */
function loggerOf(values: Float64Array, period: number): (value: number) => number {
  const known = [...values.filter(Number.isFinite)];
  const { min, max } = extent(known);
  let scale = 1;
  const fits = (value: number): boolean => Math.round(value * scale) / scale === value;
  while (scale < 10 ** MAX_DECIMALS && !known.every(fits)) scale *= 10;
  const lowest = min < 0 ? -period / 2 : 0;
  const wraps = min >= lowest - 1 / scale && max <= lowest + period + 1 / scale && max - min > period / 2;
  return (value) =>
    Math.round(scale * (wraps ? value - period * Math.floor((value - lowest) / period) : value)) / scale;
}

function aimbot(settings: CheatSettings, { smoothTicks, leadSeconds, share }: AimbotStyle): ApplyCheat {
  const { layout, random } = settings;
  const setup = new AimbotSetup(settings);
  const { geometry, pitch, filter } = setup;
  const angles = [
    {
      column: geometry.yaw,
      degreesPerUnit: 360 / filter.format.columns[geometry.yaw]!.period,
      onto: (target: Target) => target.yaw,
    },
    ...(pitch ? [{ ...pitch, onto: (target: Target) => pitchOnto(pitch, target) }] : []),
  ];
  return (rows, match) => {
    const tracks = setup.tracksOf(match);
    const track = tracks.find(({ player }) => player === rows.player)!;
    const bursts = burstsOf(setup, track, random)
      .filter(() => random() < share)
      .map(({ from, to }) => ({ from: from - leadSeconds * layout.tickRate, to }));
    const targets = lockedTargets(setup, track, tracks, bursts);
    return mapColumns(
      rows,
      angles.map(({ column }) => column),
      (values, nth) => {
        const { degreesPerUnit, onto } = angles[nth]!;
        const logged = loggerOf(values, 360 / degreesPerUnit);
        let shown = NaN;
        let offset = 0;
        return values.map((value, row) => {
          if (Number.isNaN(value)) return value;
          const recorded = value * degreesPerUnit;
          const ticks = rows.ticks[row]! - rows.ticks[row - 1]! || 1;
          const target = targets[row];
          if (target && !Number.isNaN(shown))
            offset = wrapDegrees(
              shown + (1 - (1 - 1 / smoothTicks) ** ticks) * wrapDegrees(onto(target) - shown) - recorded,
            );
          else offset *= Math.exp(-ticks / (RETURN_SECONDS * layout.tickRate));
          shown = recorded + offset;
          return offset === 0 ? value : logged(shown / degreesPerUnit);
        });
      },
    );
  };
}

/** Puts the view on a target at the press of a shot, and keeps it there until the release. */
export function snapAimbot(settings: CheatSettings): ApplyCheat {
  return aimbot(settings, { smoothTicks: 1, leadSeconds: 0, share: settings.strength });
}

/** Pulls the view onto a target from a little before each shot, and tracks it until the release. */
export function smoothAimbot(settings: CheatSettings): ApplyCheat {
  return aimbot(settings, { smoothTicks: settings.strength, leadSeconds: SMOOTH_LEAD_SECONDS, share: 1 });
}
