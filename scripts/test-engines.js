// Runs the *.engine.ts tests, which use other languages' real tools. It first fetches those that are missing.
import { fetchPython, findPython } from './fetch-python.js';
import { runJest } from './jest.js';
import { say } from './shell.js';

const TOOLS = [
  {
    find: findPython,
    fetch: fetchPython,
    remedy: 'Install micromamba, or name a Python in AIF_ONNX_PYTHON.',
  },
];

for (const { find, fetch, remedy } of TOOLS) {
  if (find() || fetch()) continue;
  say(`A tool that these tests need could not be fetched. ${remedy}`);
  process.exit(1);
}
runJest({ AIF_TEST_KIND: 'engine' });
