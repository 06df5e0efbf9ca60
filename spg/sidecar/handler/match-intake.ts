import { RecentMatches } from '../../anticheat/staleness/recent-matches.js';
import type { EndReply, PlayerIds, TickReply, TickRequest } from '../protocol.generated.js';
import { PROTOCOL_VERSION, RequestError } from '../protocol.js';
import type { ServedGame } from '../served-game.js';
import { applyRequest, type RowListener } from './apply-request.js';
import { AuditTurns } from './audit-turns.js';
import type { BatchOutput } from './batch-output.js';
import type { CategoryDictionary } from './category-dictionary.js';
import type { AuditSettings, EvidenceEnding } from './live-audit.js';
import { LiveMatch } from './live-match.js';
import { LiveMatches, type MatchLimits, type MatchUpdate } from './live-matches.js';
import { type RequestRow, RequestRowReader } from './read-request.js';
import { UnseenNotices } from './unseen-notices.js';

export interface IntakeOptions extends MatchLimits {
  /** The default for a match whose requests do not set `ids`. */
  ids: PlayerIds;
  /** The index of this replica. It is undefined if there is only one. */
  replica?: number;
  /** Undefined if cheat detection is off. */
  auditSettings?: AuditSettings;
}

/**
 * The reply to a tick request, still without predictions, and the match and unwrapped tick to predict from.
 */
export interface AcceptedTick {
  reply: TickReply;
  match: LiveMatch;
  tick: number;
}

type ClosingReport = Required<Pick<EndReply, 'verdicts' | 'unseen'>>;

/** A reply leaves an empty list out. */
const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Applies tick requests to their matches, and begins and ends matches. */
export class MatchIntake {
  readonly matches: LiveMatches;
  private readonly staleness = new RecentMatches();
  private readonly reader: RequestRowReader;
  private readonly notices: UnseenNotices;
  private readonly categoryColumns: number[];

  constructor(
    private readonly game: ServedGame,
    private readonly options: IntakeOptions,
    private readonly dictionaries: CategoryDictionary[],
  ) {
    const { columns } = game;
    const { auditSettings } = options;
    this.matches = new LiveMatches(
      game,
      options,
      auditSettings && {
        ...auditSettings,
        staleness: this.staleness,
        turns: new AuditTurns(auditSettings.detector, auditSettings.budget),
      },
    );
    this.categoryColumns = columns.filter(({ kind }) => kind === 'category').map(({ at }) => at);
    this.reader = new RequestRowReader(columns);
    this.notices = new UnseenNotices(
      ({ column, value }) =>
        dictionaries[columns.findIndex(({ name }) => name === column)]!.originalValue(value),
      auditSettings !== undefined,
    );
  }

  /** Applies a request atomically: if it throws a `RequestError`, nothing has changed. */
  accept(request: TickRequest, nowMs: number, output: BatchOutput): AcceptedTick {
    const { id, match: name, ahead = 0 } = request;
    const { maxAhead } = this.game;
    const furthest = typeof ahead === 'number' ? ahead : Math.max(...ahead);
    if (furthest > maxAhead)
      throw new RequestError('limit', 'ahead', `is ${furthest}. Send at most ${maxAhead}.`);
    const rows = this.reader.rowsOf(request);
    const update = this.matches.advance(request, rows, nowMs);
    const { match, previousRound, isNew, tick, accepted } = update;
    const earlierVerdicts = previousRound
      ? this.close(name, previousRound, 'round', output).verdicts
      : this.matches.takeVerdicts(name);
    if (isNew) output.addStart(name);

    const listener = this.listener(name, match, output);
    const knownUnseen = match.unseen.length;
    // The current request comes last, after any that were on probation, and only its ignored rows are
    // reported.
    let ignored: number[] = [];
    for (const each of accepted) {
      const itsRows = each.request === request ? rows : this.reader.rowsOf(each.request);
      ignored = applyRequest(match, each, itsRows, this.reader, listener);
      match.takeForScore(output);
    }
    const verdicts = output.isReplay ? [] : match.assess();
    output.addVerdicts(name, verdicts);
    output.judgedRows += match.audit?.takeJudgedRows() ?? 0;
    const notice = this.staleness.takeNotice();
    if (notice) output.warnings.push(notice);
    const reply: TickReply = {
      version: PROTOCOL_VERSION,
      type: 'predictions',
      id,
      match: name,
      tick: request.tick,
      predictions: [],
      replica: this.options.replica,
      isNew: isNew || undefined,
      isHeld: accepted.length === 0 || undefined,
      ignored: unlessEmpty(ignored),
      verdicts: unlessEmpty([...earlierVerdicts, ...verdicts]),
      flagged: unlessEmpty(match.flagged),
      unseen: unlessEmpty(this.notices.announce(name, match.unseen.slice(knownUnseen), output.warnings)),
    };
    return { reply, tick, match: accepted.length > 0 ? match : this.scratchMatch(request, rows, update) };
  }

  end(name: string, output: BatchOutput): Partial<ClosingReport> {
    const match = this.matches.end(name);
    if (match) {
      const { verdicts, unseen } = this.close(name, match, 'end', output);
      return { verdicts: unlessEmpty(verdicts), unseen: unlessEmpty(unseen) };
    }
    const undelivered = this.matches.takeVerdicts(name);
    if (undelivered.length > 0) output.startedOrEnded.push(name);
    return { verdicts: unlessEmpty(undelivered) };
  }

  endIdle(nowMs: number, output: BatchOutput): void {
    for (const name of this.matches.idleAt(nowMs)) {
      const match = this.matches.end(name)!;
      const { verdicts } = this.close(name, match, 'idle', output);
      const evicted = this.matches.holdVerdicts(name, match, verdicts);
      if (evicted !== undefined) output.startedOrEnded.push(evicted);
    }
  }

  private close(name: string, match: LiveMatch, ending: EvidenceEnding, output: BatchOutput): ClosingReport {
    const verdicts = match.end(ending);
    output.addVerdicts(name, verdicts);
    output.judgedRows += match.audit?.takeJudgedRows() ?? 0;
    output.addEnd(name, match);
    return { verdicts, unseen: this.notices.summarise(name, match.unseen, output.warnings) };
  }

  private listener(name: string, match: LiveMatch, output: BatchOutput): RowListener {
    return {
      onRow: (row, tick) => {
        for (const at of this.categoryColumns)
          if (row.values[at] !== undefined) this.dictionaries[at]!.add(row.values[at]);
        output.addRow(name, match, row, tick);
      },
      onLeft(players) {
        if (match.ids === 'slots') for (const player of players) output.freeId(name, match, player);
      },
    };
  }

  /** A throwaway match that holds only this request's rows. A request on probation is answered from it. */
  private scratchMatch(request: TickRequest, rows: RequestRow[], { tick }: MatchUpdate): LiveMatch {
    const match = new LiveMatch(this.game, '');
    applyRequest(match, { request, tick, isLate: false }, rows, this.reader);
    return match;
  }
}
