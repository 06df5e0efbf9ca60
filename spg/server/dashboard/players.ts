import type { Panel, PanelTable } from '../../../aif/sdk/dashboard.js';
import type { People, Rows } from '../../game/messages/wire.generated.js';
import { percent, truncate } from './figures.js';
import { isMissing } from './missing-input.js';

type Counts = Map<number, { expected: number; missing: number }>;

export const MAX_LISTED_PLAYERS = 64;
/** As many as a match can have. */
const MAX_PLAYERS = 1000;
const MAX_NAME_LENGTH = 64;
const KEPT_READINGS = 10;

/** Who plays, how much of their input is missing, and whether they are flagged. */
export class PlayersPanel {
  private people = new Map<number, { name: string; isConnected: boolean }>();
  private readonly flagged = new Set<number>();
  /** One for each reading, the newest last. */
  private counts: Counts[] = [new Map() as Counts];

  constructor(private readonly parts: { hasPeople: boolean; hasVerdicts: boolean }) {}

  setPeople({ people }: People): void {
    const seated = people.slice(0, MAX_PLAYERS).map(({ player, name, isConnected }) => {
      return [player, { name: truncate(name, MAX_NAME_LENGTH), isConnected }] as const;
    });
    this.people = new Map(seated);
  }

  setFlagged(player: number, isFlagged: boolean): void {
    if (!isFlagged) this.flagged.delete(player);
    else if (this.flagged.size < MAX_PLAYERS) this.flagged.add(player);
  }

  addInputs({ ids, origins }: Rows): void {
    const counts = this.counts.at(-1)!;
    ids.subarray(0, MAX_PLAYERS).forEach((player, row) => {
      const own = counts.get(player) ?? { expected: 0, missing: 0 };
      own.expected++;
      own.missing += Number(isMissing(origins[row]!));
      counts.set(player, own);
    });
  }

  /** With the number, since two people may choose one name. */
  describe(player: number): string {
    const name = this.people.get(player)?.name;
    return name === undefined ? `player ${player}` : `player ${player}: ${name}`;
  }

  reset(): void {
    this.counts = [new Map() as Counts];
  }

  read(): Panel {
    const { people, flagged, counts, parts } = this;
    // A paused match keeps its figures.
    if (counts.at(-1)!.size > 0) this.counts = [...counts.slice(1 - KEPT_READINGS), new Map() as Counts];
    const all = new Set([...people.keys(), ...flagged, ...counts.flatMap((each) => [...each.keys()])]);
    const rank = (player: number): number => (people.has(player) ? 0 : flagged.has(player) ? 1 : 2);
    const listed = [...all].sort((a, b) => rank(a) - rank(b) || a - b).slice(0, MAX_LISTED_PLAYERS);
    const rows = listed.map((player): PanelTable['rows'][number] => {
      const total = (key: 'expected' | 'missing'): number =>
        counts.reduce((sum, each) => sum + (each.get(player)?.[key] ?? 0), 0);
      const person = people.get(player);
      const link = person ? (person.isConnected ? 'connected' : 'away') : '';
      const cells = [
        String(player),
        ...(parts.hasPeople ? [person?.name ?? '', link] : []),
        percent(total('missing'), total('expected')),
        ...(parts.hasVerdicts ? [flagged.has(player) ? 'yes' : 'no'] : []),
      ];
      return { cells, tone: flagged.has(player) ? 'bad' : link === 'away' ? 'warn' : undefined };
    });
    const headings = [
      'Player',
      ...(parts.hasPeople ? ['Name', 'Link'] : []),
      '>Missing input, %',
      ...(parts.hasVerdicts ? ['Flagged'] : []),
    ];
    const rest = all.size > listed.length ? ` ${all.size - listed.length} more players are not listed.` : '';
    return {
      title: 'Players',
      note: `Missing input is over the last ${KEPT_READINGS} seconds of play.${rest}`,
      table: { headings, rows, whenEmpty: 'Nobody is playing yet.' },
    };
  }
}
