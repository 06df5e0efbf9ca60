import { join } from 'node:path';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';

/** Through the command, so that TensorFlow.js stays out of jest's process. */
export async function audit(source, model, ...args) {
  const { status, stdout, stderr } = await aif(['audit', source, '--model', model, '--json', ...args]);
  expect({ status, stderr }).toMatchObject({ status: 0 });
  const result = JSON.parse(stdout);
  const of = (match, player) => result.players.find((each) => each.match === match && each.player === player);
  return { ...result, of };
}

export async function withCheat(recording, cheat, ...args) {
  const output = join(folderWith(), cheat);
  expect(await aif(['recording', 'cheat', recording, output, '--cheat', cheat, ...args])).toMatchObject({
    status: 0,
  });
  return output;
}
