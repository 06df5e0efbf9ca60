import { LiveMatch } from './live-match.js';
import type { Findings } from './findings.js';
import { type Entry, LiveMatches, type MatchLimits } from './live-matches.js';
import type { Ending, Scrutiny } from './match-audit.js';
import type { EndReply, PlayerIds, TickReply, TickRequest } from './protocol.generated.js';
import { PROTOCOL_VERSION, Refusal } from './protocol.js';
import { type Row, RowReader } from './read-request.js';
import type { ServedGame } from './served-game.js';
import type { Spellings } from './spellings.js';
import { type StepListener, takeStep } from './take-step.js';
import { UnseenNotices } from './unseen-notices.js';

export interface IntakeOptions extends MatchLimits {
  /** For a match whose requests do not say. */
  ids: PlayerIds;
  /** Absent if there is only one. */
  replica?: number;
  /** Absent if no cheats are looked for. */
  scrutiny?: Scrutiny;
}

/** A tick's reply, which has no predictions yet, and the match and tick to make them from. */
export interface Taken {
  reply: TickReply;
  match: LiveMatch;
  tick: number;
}

type LastWords = Required<Pick<EndReply, 'verdicts' | 'unseen'>>;

/** A reply leaves an empty list out. */
const ifAny = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Takes requests' rows into their matches, and begins and ends those. */
export class MatchIntake {
  readonly matches: LiveMatches;
  private readonly reader: RowReader;
  private readonly notices: UnseenNotices;

  constructor(
    private readonly game: ServedGame,
    private readonly options: IntakeOptions,
    private readonly spellings: Spellings[],
  ) {
    const { columns } = game;
    this.matches = new LiveMatches(game, options, options.scrutiny);
    this.reader = new RowReader(columns);
    this.notices = new UnseenNotices(({ column, value }) =>
      spellings[columns.findIndex(({ name }) => name === column)]!.spell(value),
    );
  }

  /** Takes all of a request or, if it is refused, none of it. */
  take(request: TickRequest, nowMs: number, findings: Findings): Taken {
    const { id, match: name, ahead = 0 } = request;
    const { maxAhead } = this.game;
    if (ahead > maxAhead) throw new Refusal('limit', 'ahead', `is ${ahead}. Send at most ${maxAhead}.`);
    const rows = this.reader.rowsOf(request);
    const entry = this.matches.enter(request, rows, nowMs);
    const { match, past, isNew, tick, steps } = entry;
    const earlier = past
      ? this.close(name, past, 'round', findings).verdicts
      : this.matches.takeVerdicts(name);
    if (isNew) findings.addStart(name);

    const [listener, knownUnseen] = [this.listener(name, match, findings), match.unseen.length];
    let ignored: number[] = [];
    for (const step of steps) {
      const own = step.request === request ? rows : this.reader.rowsOf(step.request);
      ignored = takeStep(match, step, own, this.reader, listener);
    }
    const verdicts = match.judge();
    findings.addVerdicts(name, verdicts);
    const reply: TickReply = {
      version: PROTOCOL_VERSION,
      type: 'predictions',
      id,
      match: name,
      tick: request.tick,
      predictions: [],
      replica: this.options.replica,
      isNew: isNew || undefined,
      isHeld: steps.length === 0 || undefined,
      ignored: ifAny(ignored),
      verdicts: ifAny([...earlier, ...verdicts]),
      flagged: ifAny(match.flagged),
      unseen: ifAny(this.notices.announce(name, match.unseen.slice(knownUnseen), findings.warnings)),
    };
    return { reply, tick, match: steps.length > 0 ? match : this.alone(request, rows, entry) };
  }

  end(name: string, findings: Findings): Partial<LastWords> {
    const match = this.matches.end(name);
    if (match) {
      const { verdicts, unseen } = this.close(name, match, 'end', findings);
      return { verdicts: ifAny(verdicts), unseen: ifAny(unseen) };
    }
    const kept = this.matches.takeVerdicts(name);
    if (kept.length > 0) findings.turnover.push(name);
    return { verdicts: ifAny(kept) };
  }

  endIdle(nowMs: number, findings: Findings): void {
    for (const name of this.matches.idleAt(nowMs)) {
      const match = this.matches.end(name)!;
      const dropped = this.matches.keepVerdicts(
        name,
        match,
        this.close(name, match, 'idle', findings).verdicts,
      );
      if (dropped !== undefined) findings.turnover.push(dropped);
    }
  }

  private close(name: string, match: LiveMatch, ending: Ending, findings: Findings): LastWords {
    const verdicts = match.end(ending);
    findings.addVerdicts(name, verdicts);
    findings.addEnd(name, match);
    return { verdicts, unseen: this.notices.sumUp(name, match.unseen, findings.warnings) };
  }

  private listener(name: string, match: LiveMatch, findings: Findings): StepListener {
    return {
      onRow: (row, tick) => {
        for (const { kind, at } of this.game.columns)
          if (kind === 'category' && row.values[at] !== undefined) this.spellings[at]!.note(row.values[at]);
        findings.addRow(name, match, row, tick);
      },
      onLeft(players) {
        if (match.ids === 'slots') for (const player of players) findings.freeId(name, match, player);
      },
    };
  }

  /** A held request is answered from its own rows, as the first of a match would be. */
  private alone(request: TickRequest, rows: Row[], { tick }: Entry): LiveMatch {
    const match = new LiveMatch(this.game, '');
    takeStep(match, { request, tick, isLate: false }, rows, this.reader);
    return match;
  }
}
