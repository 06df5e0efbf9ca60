// The process of one node in a peer library's ring. The benchmark sends it requests over IPC.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { RoundTimer, type SmallMessage, smallMessage } from '../round-timer.js';

export interface PeerConfig {
  url: string;
  position: number;
  burst: number;
  serializer?: string;
}

/** Asks for one round: of laps with `content`, or of bursts of small messages if there is none. */
export interface RoundRequest {
  forMs: number;
  content?: object;
}

export interface PeerSender {
  sendToNext(content: object): void;
  sendSmall(message: SmallMessage): void;
}

/** A burst yields to the socket after this many messages, so that the reader need not wait for the burst's end. */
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
