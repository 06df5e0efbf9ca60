import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { openModel } from 'aif-runtime/sdk';

/** Writes what an AIM does to a file that the runtime knows nothing of, and checks the model that it is given. */
export async function witnessOf({ name, params, access }) {
  const tell = (...words) => appendFileSync(join(params.witness, name), `${words.join(' ')}\n`);
  await (await openModel(access.open('model'))).read('weights.bin');
  tell('pid', process.pid);
  return tell;
}

/** Every twentieth value takes several of the broker's messages, and replaces the last such. */
export function entryOf(n) {
  const isLarge = n % 200 === 0;
  return { key: isLarge ? 'large' : `key ${n}`, value: Buffer.alloc(isLarge ? 700_000 : 64, `${n};`) };
}
