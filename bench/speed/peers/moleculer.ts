// Moleculer's one-way events, with all that it can do without turned off.
import moleculer, { type Context } from 'moleculer';
import { countBursts, HOPS, type Small } from '../laps.js';
import { serve } from './station.js';

const LOOK_EVERY_MS = 50;

await serve(async ({ url, place, burst, serializer }, laps) => {
  const broker = new moleculer.ServiceBroker({
    namespace: serializer,
    nodeID: `n${place}`,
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
  const next = `ring${(place + 1) % HOPS}`;
  const count = countBursts(burst, () => void broker.emit('whole'));
  broker.createService({
    name: `s${place}`,
    events: {
      [`ring${place}`]: (context: Context) =>
        place === 0 ? laps.end() : void broker.emit(next, context.params),
      ...(place === 0 && { whole: () => laps.end() }),
      ...(place === 1 && { small: (context: Context<Small>) => count(context.params) }),
    },
  });
  await broker.start();
  const all = Array.from({ length: HOPS }, (_, other) => `s${other}`);
  await broker.waitForServices(all, 0, LOOK_EVERY_MS);
  return {
    sendOn: (content) => void broker.emit(next, content),
    sendSmall: (message) => void broker.emit('small', message),
  };
});
