import { folderWith } from './files.js';
import { descriptor, input, output, watchRun } from './workflows.js';

/** Gives each test a store of its own. */
export function useFreshStore() {
  const before = process.env.AIF_HOME;
  beforeEach(() => void (process.env.AIF_HOME = folderWith()));
  afterAll(() => {
    if (before === undefined) delete process.env.AIF_HOME;
    else process.env.AIF_HOME = before;
  });
}

/** The files of an AIM that answers each number `n` with `answer`. */
export const aimFiles = ({ answer = 'n * 2', imports = '', ...fields } = {}) => ({
  'aim.json': descriptor('Calc', {
    Ports: [input('In'), output('Out')],
    Implementations: [{ BinaryName: 'index.mjs' }],
    ...fields,
  }),
  'index.mjs': `${imports}
export default { sdkVersion: 1, setup: (aim) => aim.on('In', (n) => aim.send('Out', ${answer})) };`,
});

/** Runs the AIM at `path` alone, and resolves to its answer to one number. */
export async function answerOf(path, number) {
  const { run, outputs } = watchRun(path, { bus: 'inline' });
  if (await run.start()) await run.write('In', number);
  run.endInput();
  expect((await run.result).error).toBeUndefined();
  return outputs[0];
}
