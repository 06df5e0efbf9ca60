// A ring node that uses Moleculer's one-way events, with every optional feature turned off.
import moleculer, { type Context } from 'moleculer';
import { countBursts, HOPS, type SmallMessage } from '../round-timer.js';
import { runPeerNode } from './peer-node.js';

const POLL_INTERVAL_MS = 50;

await runPeerNode(async ({ url, position, burst, serializer }, timer) => {
  const broker = new moleculer.ServiceBroker({
    namespace: serializer,
    nodeID: `n${position}`,
    transporter: url,
    serializer,
    logger: false,
    validator: false,
    internalServices: false,
    internalMiddlewares: false,
    errorHandler(error: Error) {
      throw error;
    },
  });
  const next = `ring${(position + 1) % HOPS}`;
  const count = countBursts(burst, () => void broker.emit('whole'));
  broker.createService({
    name: `s${position}`,
    events: {
      [`ring${position}`]: (context: Context) =>
        position === 0 ? timer.end() : void broker.emit(next, context.params),
      ...(position === 0 && { whole: () => timer.end() }),
      ...(position === 1 && { small: (context: Context<SmallMessage>) => count(context.params) }),
    },
  });
  await broker.start();
  const all = Array.from({ length: HOPS }, (_, other) => `s${other}`);
  await broker.waitForServices(all, 0, POLL_INTERVAL_MS);
  return {
    sendToNext: (content) => void broker.emit(next, content),
    sendSmall: (message) => void broker.emit('small', message),
  };
});
