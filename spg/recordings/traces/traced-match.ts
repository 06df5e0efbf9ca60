import { InputError } from '../../../aif/sdk/index.js';
import { cutOffNotice, readTrace, type TraceChannel } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { FinalFrames } from '../../game/messages/final-frames.js';
import type { Frame, GS, Match, Violations } from '../../game/messages/wire.generated.js';

/** The match in a trace, as the server came to know it. */
export class TracedMatch {
  private match: (Match & { server: string }) | undefined;

  constructor(
    private readonly path: string,
    private readonly warn?: (message: string) => void,
  ) {}

  /** Reads no further than the first frame. */
  static async layoutOf(path: string): Promise<Layout> {
    const match = new TracedMatch(path);
    const events = match.events();
    await events.next();
    await events.return(undefined);
    return match.layout;
  }

  /** Known from the first frame on. Throws if the trace has shown no match. */
  get layout(): Layout {
    if (this.match) return this.match.layout as Layout;
    throw new InputError(`${this.path}: holds no match. Record one with "aif run spg-online --record FILE".`);
  }

  /** Each tick after its last rollback, in order. */
  async *finalFrames(): AsyncGenerator<Frame> {
    for await (const event of this.events()) if ('inputs' in event) yield event;
  }

  /** Those frames, and between them what the gateway refused or clamped. */
  async *events(): AsyncGenerator<Frame | Violations> {
    const frames = new FinalFrames();
    const filter = ({ typeName, aim }: TraceChannel): boolean =>
      typeName === 'SPG-Match' ||
      typeName === 'SPG-Violations' ||
      (typeName === 'SPG-GS' && aim === (this.match?.server ?? aim));
    const onCutOff = (): void => this.warn?.(cutOffNotice(this.path));
    // Clients send before the match's first tick.
    const early: Violations[] = [];
    for await (const { channel, value } of readTrace(this.path, { filter, onCutOff })) {
      if (channel.typeName === 'SPG-Match') this.match ??= { ...(value as Match), server: channel.aim };
      else if (channel.typeName === 'SPG-Violations') early.push(value as Violations);
      else yield* frames.add(value as GS);
      if (this.match) yield* early.splice(0);
    }
    yield* frames.upTo();
  }
}
