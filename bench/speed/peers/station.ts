// The process of one station in a peer's ring. It takes its orders from the bench.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Laps, type Small, smallMessage } from '../laps.js';

export interface Setting {
  url: string;
  place: number;
  burst: number;
  serializer?: string;
}

/** With no `content`, it floods. */
export interface Order {
  forMs: number;
  content?: object;
}

export interface Sender {
  sendOn(content: object): void;
  sendSmall(message: Small): void;
}

/** A flood lets the socket work after so many messages, so that the reader need not wait for its end. */
const YIELD_EVERY = 256;

export async function serve(join: (setting: Setting, laps: Laps) => Promise<Sender>): Promise<void> {
  process.on('disconnect', () => process.exit(0));
  const [setting] = (await once(process, 'message')) as [Setting];
  const laps = new Laps((durations) => process.send!(durations));
  const sender = await join(setting, laps);
  const flood = async (): Promise<void> => {
    for (let tick = 0; tick < setting.burst; tick++) {
      sender.sendSmall(smallMessage(tick));
      if (tick % YIELD_EVERY === YIELD_EVERY - 1) await setImmediate();
    }
  };
  process.on('message', ({ forMs, content }: Order) =>
    laps.run(forMs, content ? () => sender.sendOn(content) : () => void flood()),
  );
  process.send!('ready');
}
