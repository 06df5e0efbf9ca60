// The process of one station in a peer's ring. It takes its orders from the bench.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { RoundTimer, type SmallMessage, smallMessage } from '../round-timer.js';

export interface PeerConfig {
  url: string;
  position: number;
  burst: number;
  serializer?: string;
}

/** With no `content`, it floods. */
export interface RoundRequest {
  forMs: number;
  content?: object;
}

export interface PeerSender {
  sendToNext(content: object): void;
  sendSmall(message: SmallMessage): void;
}

/** A flood lets the socket work after so many messages, so that the reader need not wait for its end. */
const YIELD_EVERY = 256;

export async function runPeerNode(
  join: (config: PeerConfig, timer: RoundTimer) => Promise<PeerSender>,
): Promise<void> {
  process.on('disconnect', () => process.exit(0));
  const [config] = (await once(process, 'message')) as [PeerConfig];
  const timer = new RoundTimer((durations) => process.send!(durations));
  const sender = await join(config, timer);
  const flood = async (): Promise<void> => {
    for (let tick = 0; tick < config.burst; tick++) {
      sender.sendSmall(smallMessage(tick));
      if (tick % YIELD_EVERY === YIELD_EVERY - 1) await setImmediate();
    }
  };
  process.on('message', ({ forMs, content }: RoundRequest) =>
    timer.run(forMs, content ? () => sender.sendToNext(content) : () => void flood()),
  );
  process.send!('ready');
}
