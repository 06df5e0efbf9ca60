import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { openModel } from 'aif-runtime/sdk';

/** Writes what an AIM does to a file that the runtime knows nothing of, and checks the model that it is given. */
export async function openEventLog({ name, params, access }) {
  const logEvent = (...words) => appendFileSync(join(params.eventFolder, name), `${words.join(' ')}\n`);
  await (await openModel(access.open('model'))).read('weights.bin');
  logEvent('pid', process.pid);
  return logEvent;
}

/** Every twentieth value takes several of the broker's messages, and replaces the last such. */
export function entryOf(n) {
  const isLarge = n % 200 === 0;
  return { key: isLarge ? 'large' : `key ${n}`, value: Buffer.alloc(isLarge ? 700_000 : 64, `${n};`) };
}
