import { randomUUID } from 'node:crypto';
import type { Aim } from '../../../aif/sdk/index.js';
import type { Verdict } from '../../game/messages/wire.generated.js';

/** A kicked player, and the ticks of the evidence against them. */
export type Kick = Pick<Verdict, 'player' | 'fromTick' | 'toTick'>;

const JOURNAL_VERSION = 1;

function parseJournal(bytes: Uint8Array): Kick[] {
  const { version, kicks } = JSON.parse(new TextDecoder().decode(bytes)) as {
    version: number;
    kicks: Kick[];
  };
  if (version !== JOURNAL_VERSION)
    throw new Error(`the log of kicks has version ${version}, which this release cannot read`);
  return kicks;
}

/**
 * A write-ahead log of a match's kicks. A restarted gateway is sent the verdicts since its checkpoint again, but input
 * may reach it first. So it reads this log before it takes any.
 */
export class KickJournal {
  private kicks: Kick[] = [];

  /** Storage outlives the run, so each match has a `key` of its own, which the gateway keeps in its snapshot. */
  constructor(
    private readonly aim: Pick<Aim, 'storage' | 'log'>,
    readonly key = `kicks/${randomUUID()}`,
  ) {}

  async read(): Promise<Kick[]> {
    try {
      const stored = await this.aim.storage.get(this.key);
      if (stored) this.kicks = parseJournal(stored);
    } catch (error) {
      this.warn(error as Error);
    }
    return this.kicks;
  }

  async add({ player, fromTick, toTick }: Kick): Promise<void> {
    this.kicks.push({ player, fromTick, toTick });
    await this.aim.storage
      .put(this.key, JSON.stringify({ version: JOURNAL_VERSION, kicks: this.kicks }))
      .catch(this.warn);
  }

  /** Call it at a stop or a swap, after which no kick can be lost. */
  async discard(): Promise<void> {
    if (this.kicks.length > 0) await this.aim.storage.delete(this.key).catch(() => undefined);
  }

  /** A full disk must not end the match, since the verdicts are sent again in any case. */
  private readonly warn = ({ message }: Error): undefined =>
    void this.aim.log.warn(`after a restart, a kick may take effect a moment late: ${message}`);
}
