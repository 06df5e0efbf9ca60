import { InputError } from '../../../aif/sdk/index.js';
import { cutOffNotice, readTrace, type TraceChannel } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { FinalFrames } from '../../game/messages/final-frames.js';
import type { Frame, Match, Violations } from '../../game/messages/wire.generated.js';
import { createGsMigration, type StoredGS } from './migrate-gs.js';

/** Reads the match in a trace as the server knew it. */
export class TracedMatch {
  private match: (Match & { server: string }) | undefined;

  constructor(
    private readonly path: string,
    private readonly warn?: (message: string) => void,
  ) {}

  /** Reads the game's layout, and stops at the first frame. */
  static async layoutOf(path: string): Promise<Layout> {
    const match = new TracedMatch(path);
    const events = match.events();
    await events.next();
    await events.return(undefined);
    return match.layout;
  }

  /** The layout is known once the first frame has been read. This throws if the trace has shown no match. */
  get layout(): Layout {
    if (this.match) return this.match.layout as Layout;
    throw new InputError(`${this.path}: holds no match. Record one with "aif run spg-online --record FILE".`);
  }

  /** Yields each tick's frame after its last rollback, in order. */
  async *finalFrames(): AsyncGenerator<Frame> {
    for await (const event of this.events()) if ('inputs' in event) yield event;
  }

  /** Yields the final frames, and between them the gateway's reports of input that it refused or clamped. */
  async *events(): AsyncGenerator<Frame | Violations> {
    const frames = new FinalFrames();
    const migrate = createGsMigration();
    const filter = ({ typeName, aim }: TraceChannel): boolean =>
      typeName === 'SPG-Match' ||
      typeName === 'SPG-Violations' ||
      (typeName === 'SPG-GS' && aim === (this.match?.server ?? aim));
    const onCutOff = (): void => this.warn?.(cutOffNotice(this.path));
    // Clients send input before the match's first tick, so violations wait here until the match is known.
    const pendingViolations: Violations[] = [];
    for await (const { channel, value } of readTrace(this.path, { filter, onCutOff })) {
      if (channel.typeName === 'SPG-Match') this.match ??= { ...(value as Match), server: channel.aim };
      else if (channel.typeName === 'SPG-Violations') pendingViolations.push(value as Violations);
      else yield* frames.add(migrate(value as StoredGS));
      if (this.match) yield* pendingViolations.splice(0);
    }
    yield* frames.upTo();
  }
}
