// The five AIMs of the chaos workflow. Each takes its role from its name, and logs every message that it handles.
import { setTimeout } from 'node:timers/promises';
import { defineAim } from 'aif-runtime/sdk';
import { entryOf, openEventLog } from './event-log.mjs';

const ROLES = {
  source(aim, logEvent) {
    let n = 0;
    const count = () => {
      n++;
      aim.send('Out', { n, sum: 0 });
      logEvent('sent', n);
    };
    return {
      snapshot: () => n,
      restore: (saved) => (n = saved),
      start: () => void aim.clock.every(20, count),
    };
  },
  adder(aim, logEvent) {
    let sum = 0;
    aim.on('In', ({ n }) => {
      sum += n;
      aim.send('Out', { n, sum });
      logEvent('got', n);
    });
    return { snapshot: () => sum, restore: (saved) => (sum = saved) };
  },
  writer(aim, logEvent) {
    aim.on('In', async (message) => {
      const { key, value } = entryOf(message.n);
      if (message.n % 10 === 0)
        await aim.storage.put(key, value).then(
          () => logEvent('stored', message.n),
          () => logEvent('refused', message.n),
        );
      aim.send('Out', message);
      logEvent('got', message.n);
    });
  },
  sink(aim, logEvent) {
    aim.on('In', ({ n, sum }) => logEvent('got', n, sum));
  },
  /** This AIM is slower than its producer, so its link drops messages. */
  sampler(aim, logEvent) {
    aim.on('In', async ({ n }) => {
      logEvent('got', n);
      await setTimeout(25);
    });
  },
};

export default defineAim(async (aim) => ROLES[aim.name.toLowerCase()](aim, await openEventLog(aim)));
