// Runs the *.engine.ts tests, which use other languages' real tools. It first fetches those that are missing.
import { fetchDotnet, findDotnet } from './fetch-dotnet.js';
import { fetchGodot, findGodot, HOW_TO_GET_GODOT } from './fetch-godot.js';
import { fetchPython, findPython } from './fetch-python.js';
import { runJest } from './jest.js';
import { say } from './shell.js';

const TOOLS = [
  {
    find: findPython,
    fetch: fetchPython,
    remedy: 'Install micromamba, or name a Python in AIF_ONNX_PYTHON.',
  },
  {
    find: findDotnet,
    fetch: fetchDotnet,
    remedy: 'Install micromamba, or name the programs in AIF_DOTNET and AIF_MONO.',
  },
  { find: findGodot, fetch: fetchGodot, remedy: HOW_TO_GET_GODOT },
];

for (const { find, fetch, remedy } of TOOLS) {
  if (find() || fetch()) continue;
  say(`A tool that these tests need could not be fetched. ${remedy}`);
  process.exit(1);
}
runJest({ AIF_TEST_KIND: 'engine' });
