import { InputError } from '../../aif/sdk/index.js';
import { cutOffNotice, readTrace, type TraceChannel } from '../../aif/sdk/tools.js';
import type { Layout } from '../game/layout.generated.js';
import type { Frame, GS, Match } from '../messages/wire.generated.js';

/** The match in a trace, as the server came to know it. */
export class TracedMatch {
  private match: (Match & { server: string }) | undefined;

  constructor(
    private readonly path: string,
    private readonly warn?: (message: string) => void,
  ) {}

  /** Known from the first frame on. Throws if the trace has shown no match. */
  get layout(): Layout {
    if (this.match) return this.match.layout as Layout;
    throw new InputError(`${this.path}: holds no match. Record one with "aif run spg-online --record FILE".`);
  }

  /** Each tick after its last rollback, in order. */
  async *finalFrames(): AsyncGenerator<Frame> {
    const unconfirmed = new Map<number, Frame>();
    function* confirm(upTo: number): Generator<Frame> {
      for (const [tick, frame] of unconfirmed) {
        if (tick > upTo) break;
        if (tick >= 0) yield frame;
        unconfirmed.delete(tick);
      }
    }
    const filter = ({ typeName, aim }: TraceChannel): boolean =>
      typeName === 'SPG-Match' || (typeName === 'SPG-GS' && aim === (this.match?.server ?? aim));
    const onCutOff = (): void => this.warn?.(cutOffNotice(this.path));
    for await (const { channel, value } of readTrace(this.path, { filter, onCutOff })) {
      if (channel.typeName === 'SPG-Match') this.match ??= { ...(value as Match), server: channel.aim };
      if (channel.typeName !== 'SPG-GS') continue;
      const { frame, revised, confirmedTick } = value as GS;
      for (const each of [...revised, frame]) unconfirmed.set(each.tick, each);
      yield* confirm(confirmedTick);
    }
    yield* confirm(Infinity);
  }
}
