import type { Panel, PanelTable } from '../../../aif/sdk/dashboard.js';
import type { People, Rows } from '../../game/messages/wire.generated.js';
import { isMissing } from '../gse/input-selector.js';
import { percent, truncate } from './figures.js';

type Counts = Map<number, { expected: number; missing: number }>;

export const MAX_LISTED_PLAYERS = 64;
/** The most that a match can have. It bounds the panel's memory, whatever an AIM sends. */
const MAX_PLAYERS = 1000;
const MAX_NAME_LENGTH = 64;
const WINDOW_READINGS = 10;

/** Shows who plays, how much of their input is missing, and whether they are flagged. */
export class PlayersPanel {
  private people = new Map<number, { name: string; isConnected: boolean }>();
  private readonly flagged = new Set<number>();
  /** The counts of each interval between two readings, the newest last. */
  private counts: Counts[] = [new Map() as Counts];

  constructor(private readonly parts: { hasPeople: boolean; hasVerdicts: boolean }) {}

  setPeople({ people }: People): void {
    const entries = people.slice(0, MAX_PLAYERS).map(({ player, name, isConnected }) => {
      return [player, { name: truncate(name, MAX_NAME_LENGTH), isConnected }] as const;
    });
    this.people = new Map(entries);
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

  /** A player's label. It includes their number, since two people may choose the same name. */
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
    if (counts.at(-1)!.size > 0) this.counts = [...counts.slice(1 - WINDOW_READINGS), new Map() as Counts];
    const all = new Set([...people.keys(), ...flagged, ...counts.flatMap((each) => [...each.keys()])]);
    const listed = [...all]
      .sort((a, b) => this.rankOf(a) - this.rankOf(b) || a - b)
      .slice(0, MAX_LISTED_PLAYERS);
    const rows = listed.map((player) => this.rowOf(player, counts));
    const headings = [
      'Player',
      ...(parts.hasPeople ? ['Name', 'Link'] : []),
      '>Missing input, %',
      ...(parts.hasVerdicts ? ['Flagged'] : []),
    ];
    const rest = all.size > listed.length ? ` ${all.size - listed.length} more players are not listed.` : '';
    return {
      title: 'Players',
      note: `Missing input is over the last ${WINDOW_READINGS} seconds of play.${rest}`,
      table: { headings, rows, whenEmpty: 'Nobody is playing yet.' },
    };
  }

  /** People are listed first, then flagged bots, and then the rest. */
  private rankOf(player: number): number {
    if (this.people.has(player)) return 0;
    return this.flagged.has(player) ? 1 : 2;
  }

  private rowOf(player: number, counts: Counts[]): PanelTable['rows'][number] {
    const { hasPeople, hasVerdicts } = this.parts;
    const total = (key: 'expected' | 'missing'): number =>
      counts.reduce((sum, each) => sum + (each.get(player)?.[key] ?? 0), 0);
    const person = this.people.get(player);
    const isFlagged = this.flagged.has(player);
    const isAway = person !== undefined && !person.isConnected;
    const personCells = person ? [person.name, isAway ? 'away' : 'connected'] : ['', ''];
    const cells = [
      String(player),
      ...(hasPeople ? personCells : []),
      percent(total('missing'), total('expected')),
      ...(hasVerdicts ? [isFlagged ? 'yes' : 'no'] : []),
    ];
    if (isFlagged) return { cells, tone: 'bad' };
    return { cells, tone: isAway ? 'warn' : undefined };
  }
}
