import { setTimeout as delay } from 'node:timers/promises';
import type { Aim } from '../../../aif/sdk/index.js';
import type { ControllerBlock, Invitation, People } from '../../game/messages/wire.generated.js';
import { type Listeners, openListeners } from './listeners.js';
import type { PageServerOptions } from './page-server.js';
import { createSlotTable, type SlotTable } from './player-slots.js';
import { SessionManager, type SessionManagerOptions } from './session-manager.js';

interface Shape {
  outputs: { People: People; Invitation: Invitation };
  params: { people: number; host: string; port: number; rewindTicks?: number };
}

export interface PlayerGatewayOptions
  extends
    Pick<SessionManagerOptions, 'matchInfo' | 'onHandOver' | 'onRelay'>,
    Pick<PageServerOptions, 'gameFiles'> {
  /** The user's own. Without one, a token is made, and sent in the link on the secret port `Invitation`. */
  token: string | undefined;
  /** The first of the players that people may take. */
  firstSlot?: number;
  onInput?(blocks: ControllerBlock[]): void;
}

export interface PlayerGatewaySnapshot {
  lobby: SlotTable;
  port: number | undefined;
}

const REMIND_MS = 1000;
const WARN_EVERY_MS = 5000;
const RETRY = { everyMs: 100, warnAfter: 100 };
const wallMs = (): number => performance.now();

/** The gateway's side that faces people: their doors and their hall, on the run's clock. */
export class PlayerGateway {
  sessions: SessionManager;
  private listeners: Listeners | undefined;
  private port: number | undefined;
  private told = { people: '[]', atMs: -Infinity };
  private dropped = { packets: 0, warnedAtMs: -Infinity };

  constructor(
    private readonly aim: Pick<Aim<Shape>, 'params' | 'clock' | 'log' | 'send' | 'signal'>,
    private readonly options: PlayerGatewayOptions,
  ) {
    this.sessions = this.newHall(createSlotTable(aim.params.people, options.token, options.firstSlot));
    aim.signal.addEventListener('abort', () => this.stop());
  }

  snapshot(): PlayerGatewaySnapshot {
    return { lobby: this.sessions.lobby, port: this.port };
  }

  /** People come back to the same port by themselves, with the tokens that they have. */
  restore({ lobby, port }: PlayerGatewaySnapshot): void {
    const fresh = this.sessions.lobby;
    const places = fresh.places.map((place, player) => lobby.places[player] ?? place);
    this.sessions = this.newHall({ invitation: this.options.token ?? lobby.invitation, places });
    this.port = port;
  }

  async start(): Promise<void> {
    const { aim, options } = this;
    const { startMs, tickRate } = options.matchInfo;
    aim.clock.every(1000 / tickRate, () => this.everyTick(), startMs % (1000 / tickRate));
    if (this.port !== undefined) return void this.reopen(aim.params.port || this.port);
    const { url, port } = await this.open(aim.params.port);
    const link = options.token === undefined ? `${url}#token=${this.sessions.lobby.invitation}` : url;
    aim.send('Invitation', { url: link, port });
    const where = options.token === undefined ? 'in the link that "aif ps --secrets" shows' : 'of tokenFile';
    aim.log.info(`people may join at ${url} with the token ${where}`);
  }

  /** With no reason, the clients try again, and so find the instance that follows this one. */
  stop(reason?: string): void {
    this.sessions.close(reason);
    this.listeners?.close();
  }

  private newHall(lobby: SlotTable): SessionManager {
    const { clock, log, params } = this.aim;
    const onDropped = (why: string): void => {
      this.dropped.packets++;
      if (wallMs() - this.dropped.warnedAtMs < WARN_EVERY_MS) return;
      this.dropped.warnedAtMs = wallMs();
      log.warn(`dropped a packet (${this.dropped.packets} so far): ${why}`);
    };
    const clocks = { wallMs, matchMs: () => clock.nowMs() };
    const { rewindTicks = 0 } = params;
    return new SessionManager(
      { ...this.options, ...clocks, rewindTicks, onDropped, log: (text) => log.info(text) },
      lobby,
    );
  }

  private async open(port: number): Promise<Listeners> {
    const { params, signal } = this.aim;
    const listeners = await openListeners(
      { ...this.options, host: params.host },
      port,
      this.sessions,
      wallMs,
    );
    if (signal.aborted) listeners.close();
    this.port = listeners.port;
    return (this.listeners = listeners);
  }

  /** In a live swap, the old instance has the port until this one has started. */
  private async reopen(port: number): Promise<void> {
    for (let tries = 1; !this.aim.signal.aborted; tries++) {
      try {
        return void (await this.open(port));
      } catch (error) {
        if (tries === RETRY.warnAfter) this.aim.log.warn(`nobody can join yet: ${(error as Error).message}`);
        await delay(RETRY.everyMs, undefined, { ref: false });
      }
    }
  }

  private everyTick(): void {
    const { sessions, told } = this;
    const blocks = sessions.drainInput();
    if (blocks.length > 0) this.options.onInput?.(blocks);
    sessions.releaseIdleSlots();
    // Both are said again now and then, for whoever has lost a packet or been restarted.
    const isDue = wallMs() - told.atMs >= REMIND_MS;
    if (isDue) sessions.sendRoster();
    const people = sessions.people();
    if (isDue || JSON.stringify(people) !== told.people) this.aim.send('People', { people });
    this.told = { people: JSON.stringify(people), atMs: isDue ? wallMs() : told.atMs };
  }
}
