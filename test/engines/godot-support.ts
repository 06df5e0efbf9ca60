import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { packagePath } from '../../aif/platform/paths.js';
import { fetchGodot, findGodot, HOW_TO_GET_GODOT } from '../../scripts/fetch-godot.js';
import { prepareProject } from '../../scripts/godot-project.js';
import { folderWith } from '../support/files.js';

export const GODOT = findGodot() ?? (fetchGodot() && findGodot());
if (!GODOT) throw new Error(HOW_TO_GET_GODOT);

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** A GDScript expression for a value of JSON. */
export const literal = (value) =>
  `parse_json(Marshalls.base64_to_utf8("${Buffer.from(JSON.stringify(value)).toString('base64')}"))`;

/** A function with this body, which is indented by any even number of spaces. */
function scriptOf(body) {
  const lines = body.split('\n').filter((line) => line.trim() !== '');
  const margin = lines[0].search(/\S/);
  const indented = lines.map((line) => '\t'.repeat(1 + (line.search(/\S/) - margin) / 2) + line.trim());
  return ['func run(test, sidecar, recorder):', ...indented, ''].join('\n');
}

/**
 * Starts Godot with the addon and godot-driver.gd. `run` runs GDScript there, and resolves to what it returns.
 * `shell` is run first, in the shell that starts Godot.
 */
export async function startGodot(layout, { shell = ':' } = {}) {
  const folder = folderWith({
    'project.godot': 'config_version=4\n[logging]\nfile_logging/enable_file_logging.pc=false\n',
    'recording.json': layout,
    'driver.gd': readFileSync(packagePath('test/engines/godot-driver.gd')),
  });
  const { args, env } = prepareProject(GODOT, folder);
  const server = createServer().listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const child = spawn('sh', ['-c', `${shell}; exec "$@"`, 'sh', GODOT, ...args, '-s', 'driver.gd'], {
    env: { ...process.env, ...env, TEST_PORT: server.address().port },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  children.push(child);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk) => {
    stderr += chunk;
    if (/SCRIPT ERROR.*\n.*\n/.test(stderr)) child.kill();
  });
  const ended = once(child, 'close').then(([status]) => ({ status, stderr }));
  const unlessEnded = (promise) =>
    Promise.race([promise, ended.then(() => Promise.reject(new Error(`Godot ended: ${stderr}`)))]);
  const [socket] = await unlessEnded(once(server, 'connection'));
  server.close();
  const lines = createInterface(socket).on('error', () => undefined);

  function send(body) {
    const source = Buffer.from(scriptOf(body));
    const length = Buffer.alloc(4);
    length.writeUInt32LE(source.length);
    socket.write(Buffer.concat([length, source]));
  }
  return {
    child,
    async run(body) {
      send(body);
      const [line] = await unlessEnded(once(lines, 'line'));
      return JSON.parse(line);
    },
    /** Runs GDScript and quits in the same frame. Resolves to the exit status and the standard error. */
    quitAfter(body) {
      send(`${body.trimEnd()}\n${/^\n?( *)/.exec(body)[1]}test.quit()`);
      return ended;
    },
  };
}
