import type { PlayerRow, PlayerVerdict, Reply, TickRequest } from '../protocol.generated.js';
import { PROTOCOL_VERSION } from '../protocol.js';
import { type Connection, SidecarError } from './connection.js';
import { HeardPlayer, type Reckoning, type StandIn } from './heard-player.js';

export type MatchVerdict = PlayerVerdict & { match: string };

export interface MatchOptions extends Reckoning {
  leadTicks: number;
  onError(error: SidecarError): void;
  onVerdict?: (verdict: MatchVerdict) => void;
}

/** A prediction that has waited this long in the sidecar is for a tick long past, and only slows its recovery. */
const TIMEOUT_MS = 1000;

/** One match, as its server sees it. No method waits or throws. */
export class SidecarMatch {
  private readonly players = new Map<string, HeardPlayer>();
  private left: string[] = [];
  private tick = -Infinity;
  /** Rises when the match ends or its ticks start over, after which earlier replies no longer count. */
  private round = 0;

  constructor(
    readonly id: string,
    private readonly connection: Connection,
    private readonly options: MatchOptions,
  ) {}

  /** Sends the rows of the players who were heard, and gives a stand-in for each of the others. */
  step(tick: number, rows: readonly PlayerRow[]): StandIn[] {
    this.guard(() => this.send(tick, rows));
    return this.standIns(tick);
  }

  /** The stand-ins again, with any prediction that has come since `step`. */
  standIns(tick: number): StandIn[] {
    if (!Number.isSafeInteger(tick)) return [];
    return [...this.players.values()].filter((each) => each.tick < tick).map((each) => each.standIn(tick));
  }

  /** The player gets no more stand-ins, until they have a row again. */
  leave(player: string): void {
    if (this.players.delete(player)) this.left.push(player);
  }

  end(): void {
    this.reset();
    this.guard(() =>
      this.connection.send({ version: PROTOCOL_VERSION, type: 'end', match: this.id }, (reply) =>
        this.passVerdicts(reply),
      ),
    );
  }

  private send(tick: number, rows: readonly PlayerRow[]): void {
    if (!Number.isSafeInteger(tick))
      throw new SidecarError('invalid', `a tick must be a whole number, but is ${String(tick)}.`);
    if (tick < this.tick) this.reset();
    this.tick = tick;
    const tickOf = (row: PlayerRow): number => row.tick ?? tick;
    for (const row of rows.filter((row) => tickOf(row) <= tick).sort((a, b) => tickOf(a) - tickOf(b))) {
      if (!this.players.has(row.player))
        this.players.set(row.player, new HeardPlayer(row.player, this.options));
      this.players.get(row.player)!.hear(row, tickOf(row));
    }
    const { leadTicks: ahead, maxGapTicks } = this.options;
    // Named, so that it does not matter if the sidecar has missed word of who left.
    const want = [...this.players]
      .filter(([, heard]) => heard.tick < tick && tick + ahead - heard.tick <= maxGapTicks)
      .map(([player]) => player);
    const left = this.left.splice(0).filter((player) => !this.players.has(player));
    const request: TickRequest = {
      ...{ version: PROTOCOL_VERSION, type: 'tick', match: this.id, tick, players: rows as PlayerRow[] },
      ...{ left, want, ahead, timeoutMs: TIMEOUT_MS },
    };
    const { round } = this;
    this.connection.send(request, (reply) => {
      if (round === this.round) this.receive(reply);
      this.passVerdicts(reply);
    });
  }

  private receive(reply: Reply): void {
    if (reply.type !== 'predictions') return;
    for (const each of reply.predictions) this.players.get(each.player)?.offer(each, this.tick);
  }

  private passVerdicts(reply: Reply): void {
    for (const verdict of ('verdicts' in reply && reply.verdicts) || [])
      this.guard(() => this.options.onVerdict?.({ match: this.id, ...verdict }));
  }

  private reset(): void {
    this.players.clear();
    [this.left, this.tick, this.round] = [[], -Infinity, this.round + 1];
  }

  private guard(action: () => void): void {
    try {
      action();
    } catch (cause) {
      const message = `match "${this.id}": ${(cause as Error).message}`;
      this.options.onError(
        new SidecarError(cause instanceof SidecarError ? cause.code : 'invalid', message, { cause }),
      );
    }
  }
}
