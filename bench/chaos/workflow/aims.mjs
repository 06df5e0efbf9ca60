import { setTimeout } from 'node:timers/promises';
import { defineAim } from 'aif-runtime/sdk';
import { entryOf, witnessOf } from './witness.mjs';

const ROLES = {
  source(aim, tell) {
    let n = 0;
    const count = () => {
      aim.send('Out', { n: ++n, sum: 0 });
      tell('sent', n);
    };
    return {
      snapshot: () => n,
      restore: (saved) => (n = saved),
      start: () => void aim.clock.every(20, count),
    };
  },
  adder(aim, tell) {
    let sum = 0;
    aim.on('In', ({ n }) => {
      aim.send('Out', { n, sum: (sum += n) });
      tell('got', n);
    });
    return { snapshot: () => sum, restore: (saved) => (sum = saved) };
  },
  writer(aim, tell) {
    aim.on('In', async (message) => {
      const { key, value } = entryOf(message.n);
      if (message.n % 10 === 0)
        await aim.storage.put(key, value).then(
          () => tell('stored', message.n),
          () => tell('refused', message.n),
        );
      aim.send('Out', message);
      tell('got', message.n);
    });
  },
  sink(aim, tell) {
    aim.on('In', ({ n, sum }) => tell('got', n, sum));
  },
  /** Too slow for its link, which drops. */
  sampler(aim, tell) {
    aim.on('In', async ({ n }) => {
      tell('got', n);
      await setTimeout(25);
    });
  },
};

export default defineAim(async (aim) => ROLES[aim.name.toLowerCase()](aim, await witnessOf(aim)));
