// What a simulated aimbot finds out about a game: where a player looks, where the targets are, and what shoots.
import { InputError } from '../../../aif/sdk/index.js';
import type { RecordedMatch } from '../../recordings/recording.js';
import { mean } from '../../statistics.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, recentRowAt, type SamplePoint, type Track } from '../../twin/history/track.js';
import { type Button, findButtons, isHeld } from '../aim/buttons.js';
import {
  bearingBetween,
  degreesAt,
  findViewGeometry,
  samplePointsOf,
  type ViewGeometry,
  wrapDegrees,
} from '../aim/view-geometry.js';
import { type Block, EvidenceFilter, forEachStep } from '../evidence-filter.js';
import { type CheatSettings, namedColumn } from './cheat.js';
import { findPitch, type Offset, type PitchConvention } from './pitch.js';

export interface Target extends Offset {
  player: string;
  /** The yaw that points at the target, and its distance from the recorded yaw, in degrees. */
  yaw: number;
  degreesOff: number;
}

const SHOT_NAME = /fir(e|ing)|shoot|shot|attack|trigger/i;
/** A player aims at a target that is within this many degrees of their yaw. */
const AIMED_DEGREES = 3;
/** A button that is held for more than this share of the time moves the player, and does not shoot. */
const MAX_HELD_SHARE = 0.5;

/** A filter for a game that has no model, which knows every category of the sample and sets no row aside as lost. */
function filterFor({ layout, sample }: CheatSettings): EvidenceFilter {
  const vocabularies = new RowFormat(layout).columns.map(({ at }) => [
    ...new Set(sample.flatMap(({ categories }) => categories[at]!)),
  ]);
  const format = new RowFormat(layout, { spacing: 1, teleportSpeed: null, vocabularies });
  const resolutions = format.columns.map(() => 0);
  return new EvidenceFilter(format, { longestStep: format.timing.maxGap, needsInput: false, resolutions });
}

export class AimbotSetup {
  readonly filter: EvidenceFilter;
  readonly geometry: ViewGeometry;
  readonly pitch: PitchConvention | undefined;
  /** It is undefined if no button may be the shot. */
  readonly shot: Button | undefined;

  constructor(settings: CheatSettings) {
    const filter = (this.filter = filterFor(settings));
    const blocks = settings.sample
      .map((match) => this.tracksOf(match))
      .flatMap((match) =>
        match.flatMap((track) => [...filter.blocksOf({ track, match, from: 0, to: track.length })]),
      );
    this.geometry = findViewGeometry(filter, blocks, namedColumn(settings, 'angle'))!;
    const points = samplePointsOf(blocks);
    if (this.geometry.ground.length === 0 || !points.some((point) => this.targetsAt(point).length > 0))
      throw new InputError(
        `${settings.name} needs targets: other players in the same match, with two or three position columns. Choose another cheat.`,
      );
    const aimed = points.flatMap((point) => {
      const [target] = this.targetsAt(point);
      return target && target.degreesOff < AIMED_DEGREES ? { ...target, point } : [];
    });
    this.pitch = findPitch(filter.format, this.geometry.yaw, points, aimed);
    this.shot = this.findShot(blocks, points);
  }

  tracksOf(match: RecordedMatch): Track[] {
    return new MatchTracks(this.filter.format).addAll(match).tracks;
  }

  /** The other players who are in play, the nearest to the view first. */
  targetsAt(point: SamplePoint): Target[] {
    const { format } = this.filter;
    const { yaw: yawColumn, ground, conventions } = this.geometry;
    const { zero, sense } = conventions[0]!;
    const up = format.axes.find((column) => !ground.includes(column));
    const targets = point.match.flatMap((track) => {
      const row = track === point.track ? -1 : recentRowAt(format, track, point.track.ticks[point.row]!);
      if (row < 0 || !this.filter.isUsable(track, row)) return [];
      const other = { ...point, track, row };
      const along = (column: number): number => cellOf(format, other, column) - cellOf(format, point, column);
      const yaw = sense * (bearingBetween(format, ground, point, other) - zero);
      const degreesOff = Math.abs(wrapDegrees(yaw - degreesAt(format, point, format.columns[yawColumn]!)));
      const offset = { distance: Math.hypot(...ground.map(along)), rise: up === undefined ? 0 : along(up) };
      return Number.isNaN(degreesOff) ? [] : { player: track.player, yaw, degreesOff, ...offset };
    });
    return targets.sort((a, b) => a.degreesOff - b.degreesOff);
  }

  /** The button that is named like a shot, or else the one that is most often pressed with a target in the sights. */
  private findShot(blocks: Block[], points: SamplePoint[]): Button | undefined {
    const { format } = this.filter;
    const ranked = findButtons(format, blocks).flatMap((button) => {
      const isNamed = SHOT_NAME.test(format.columns[button.column]!.name);
      const held = points.map((point) => Number(isHeld(button, cellOf(format, point, button.column))));
      if (!isNamed && mean(held) > MAX_HELD_SHARE) return [];
      const isAimed: number[] = [];
      for (const block of blocks) {
        const isHeldAt = (row: number): boolean =>
          isHeld(button, cellOf(format, { ...block, row }, button.column));
        forEachStep(block, (row) => {
          if (isHeldAt(row) && !isHeldAt(row - 1))
            isAimed.push(
              Number((this.targetsAt({ ...block, row })[0]?.degreesOff ?? Infinity) < AIMED_DEGREES),
            );
        });
      }
      const rank = Number(isNamed) + mean(isAimed);
      return isAimed.length > 0 ? { button, rank } : [];
    });
    return ranked.sort((a, b) => b.rank - a.rank)[0]?.button;
  }
}
