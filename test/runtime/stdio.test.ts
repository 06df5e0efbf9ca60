import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MAX_BACKLOG } from '../../aif/communication/links/output-port.js';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { descendantsOf, startAif, untilGone } from '../support/processes.js';
import { describeWithPython, python } from '../support/programs.js';
import { BUSES, descriptor, input, output, range, watchRun } from '../support/workflows.js';

function writeProgram(handlers, { files = {}, ...fields } = {}) {
  const Ports = [input('In'), output('Out')];
  const aim = descriptor('Py', { Ports, Implementations: [{ BinaryName: 'main.py' }], ...fields });
  return join(folderWith({ 'aim.json': aim, 'main.py': python(handlers), ...files }), 'aim.json');
}

async function feed(file, messages = [1], options = {}) {
  const watched = watchRun(file, { bus: 'inline', ...options });
  if (await watched.run.start()) {
    for (const message of messages) await watched.run.write('In', message).catch(() => undefined);
    watched.run.endInput();
  }
  return { ...watched, result: await watched.run.result };
}

const TEXT_OUT = { Ports: [input('In'), output('Out', 'string')] };

describeWithPython('a program', () => {
  test('runs as the manual gives it', async () => {
    const page = readFileSync(packagePath('docs/protocols.md'), 'utf8');
    const block = (language) => new RegExp(`\`\`\`${language}.*?\n(.*?)\`\`\``, 's').exec(page)[1];
    const folder = folderWith({ 'main.py': block('python'), 'aim.json': block('json') });
    const { run, outputs, until } = watchRun(folder, { bus: 'inline' });
    await run.start();
    await run.write('Text', 'grüße\u2028😀');
    await until(() => outputs.length > 0);
    expect(outputs).toEqual(['GRÜSSE\u2028😀']);
  });

  test('gets its identity, and the sender of each message', async () => {
    const file = writeProgram(
      { hello: 'say("hello", protocol=1); hello = e', message: 'send(json.dumps([hello, e]))' },
      { ...TEXT_OUT, Parameters: [{ Name: 'gain', Type: 'number', Default: 2 }] },
    );
    expect(JSON.parse((await feed(file, [7], { set: { clock: 'stepped' } })).outputs[0])).toMatchObject([
      {
        protocol: 1,
        name: 'Py',
        replica: { index: 0, count: 1 },
        params: { gain: 2 },
        clock: 'stepped',
        inputs: [{ name: 'In', type: { kind: 'int32' }, isKeyed: false }],
      },
      { port: 'In', message: 7, sender: '(input)', sequence: 1, timeMs: 0, key: '' },
    ]);
  });

  test('gets back from Python what JSON alone would lose', async () => {
    const type = '{uint64 big; float32[] floats}';
    const file = writeProgram(
      { message: 'm = e["message"]; send({"big": m["big"] - 1, "floats": [float(x) for x in m["floats"]]})' },
      { Ports: [input('In', type), output('Out', type)] },
    );
    const floats = new Float32Array([NaN, -Infinity, -0, 0.1]);
    const { outputs } = await feed(file, [{ big: 2n ** 64n - 1n, floats }]);
    expect(outputs).toEqual([{ big: 2n ** 64n - 2n, floats }]);
  });

  test('selects keys, and sends with them', async () => {
    const keyed = { IsKeyed: true };
    const file = writeProgram(
      {
        hello: 'say("hello", protocol=1); say("select", port="In", prefixes=["a"])',
        message: 'send(1, key=e["key"])',
      },
      { Ports: [input('In', 'int32', keyed), output('Out', 'int32', keyed)] },
    );
    const { run, infos } = watchRun(file, { bus: 'inline' });
    await run.start();
    for (const key of ['b/1', 'a/1']) await run.write('In', 1, key);
    run.endInput();
    await run.result;
    expect(infos.map(({ key }) => key)).toEqual(['a/1']);
  });

  test('has timers on the stepped clock, and may exit once it has finished the run', async () => {
    const file = writeProgram(
      {
        start:
          'say("timer", name="tick", everyMs=60000); say("timer", name="never", afterMs=5); say("cancel", name="never"); say("timer", name="end", atMs=150000)',
        timer:
          'send(f"{e[\'name\']} {e[\'index\']} {e[\'nowMs\']}")\nif e["name"] == "end": say("finish"); sys.exit()',
      },
      TEXT_OUT,
    );
    const { outputs, result } = await feed(file, [], { set: { clock: 'stepped' } });
    expect([result.status, outputs]).toEqual([
      'completed',
      ['tick 0 60000', 'tick 1 120000', 'end 0 150000'],
    ]);
  });

  test('reads resources and uses Storage', async () => {
    const file = writeProgram(
      {
        hello:
          'say("hello", protocol=1); data = ask("read", parameter="data", path=e["resources"]["data"]["files"][0]["path"])',
        message:
          'ask("put", key="a", value=data); ask("put", key="b", value="", shared=True); send(base64.b64decode(ask("get", key="a")).decode()); ask("delete", key="a"); send(json.dumps([ask("get", key="a"), ask("list", shared=True)]))',
      },
      {
        ...TEXT_OUT,
        Parameters: [{ Name: 'data', Type: 'resource', Default: 'data' }],
        files: { 'data/x': 'é' },
      },
    );
    expect((await feed(file)).outputs).toEqual(['é', '[null, ["b"]]']);
  });

  test('may print, write CRLF and a byte-order mark, import a module, and exit at stop', async () => {
    const file = writeProgram(
      {
        hello: 'sys.stdout.reconfigure(newline="\\r\\n"); print("\\ufeff", end=""); say("hello", protocol=1)',
        message:
          'import helper; print("stray", e); print("aside", file=sys.stderr); say("log", level="error", message="told")',
        stop: 'send(9); sys.exit()',
      },
      { files: { 'helper.py': '' } },
    );
    const { outputs, logs, result } = await feed(file);
    expect([result.status, outputs]).toEqual(['completed', [9]]);
    expect(logs.sort((a, b) => a.level - b.level)).toMatchObject([
      { aim: 'Py', level: 30, msg: 'aside' },
      { aim: 'Py', level: 40, msg: expect.stringMatching(/to standard error: stray/) },
      { aim: 'Py', level: 50, msg: 'told' },
    ]);
    expect(readdirSync(dirname(file))).not.toContain('__pycache__');
  });

  test('is held back when it floods a reader', async () => {
    const count = MAX_BACKLOG + 1000;
    const line = `'{"action":"send","port":"Out","message":%d}'`;
    const { outputs } = await feed(
      writeProgram({ message: `print("\\n".join(${line} % n for n in range(${count})))` }),
    );
    expect(outputs.join()).toBe(range(count).join());
  });

  test.each([
    [
      'an unknown version',
      { hello: 'say("hello", protocol=2)' },
      /to start: it speaks version 2 .* speaks 1/,
    ],
    ['no handshake', { hello: 'pass' }, /to start: it must answer "hello"/],
    ['a send before the start', { hello: 'send(1)' }, /cannot send on Out before/],
    [
      'an exception',
      { message: '1 / 0' },
      /main.py exited with status 1 during "message".*ZeroDivisionError/s,
    ],
    ['an early exit', { start: 'sys.exit()' }, /exited with status 0 during "start"/],
    [
      'an unknown port',
      { message: 'say("send", port="out", message=1)' },
      /no output "out". Did you mean "Out"/,
    ],
    ['a wrong type', { message: 'send("1")' }, /cannot send on Out: message: expected a whole number/],
    ['an unknown action', { message: 'say("sned")' }, /"sned" is not an action. Did you mean "send"/],
    ['a missing field', { message: 'say("timer", name="t")' }, /"timer" action needs "afterMs"/],
    ['a second done', { start: 'say("done", id=e["id"])' }, /said "done" for event 2, but/],
    ['a print with no newline', { message: 'print("oops", end="")' }, /not JSON.*standard error.*oops\{/],
    [
      'an endless line',
      { message: 'while True: sys.stdout.write("x" * 2**20)' },
      /a line of over 67108864 bytes/,
    ],
    ['a fail action', { message: 'say("fail", message="no good")' }, /failed: no good$/],
  ])('fails with a clear error for %s', async (_, handlers, message) => {
    const { error } = (await feed(writeProgram(handlers))).result;
    expect(error.message).toMatch(/^Py failed/);
    expect(error.message).toMatch(message);
  });

  test('fails when it is frozen, and not when it is slow to load', async () => {
    const handlers = {
      hello: 'while not os.path.exists(os.path.dirname(__file__) + "/go"): pass\nsay("hello", protocol=1)',
      message: 'os.kill(os.getpid(), signal.SIGSTOP)',
    };
    const file = writeProgram(handlers, { LivenessTimeout: 1000 });
    const { run, until, logged } = watchRun(file, { bus: 'inline' });
    const started = run.start();
    await until(() => logged(/may still be loading.*flush/));
    writeFileSync(join(dirname(file), 'go'), '');
    await started;
    await run.write('In', 1);
    expect((await run.result).error.message).toMatch(
      /^Py failed: main.py has not answered "message" for 1 s/,
    );
  });

  test.each(BUSES)(
    'that is killed goes on from its snapshot, and each output comes once (%s)',
    async (bus) => {
      const file = writeProgram(
        {
          hello: 'say("hello", protocol=1, snapshot=True); say("log", message=f"pid {os.getpid()}")',
          message: 'count += 1; send(count)',
          snapshot: 'say("state", state=count)',
          restore: 'count = e["state"]; say("log", message="restored")',
        },
        { RestartLimit: 1 },
      );
      const { run, outputs, logs, until } = watchRun(file, { bus });
      await run.start();
      for (const n of range(1500)) {
        await run.write('In', n);
        if (n === 1000) process.kill(Number(/\d+/.exec(logs[0].msg)), 'SIGKILL');
      }
      await until(() => outputs.length >= 1500);
      expect(outputs).toEqual(range(1500, 1));
      expect(run.aims[0].restarts).toBe(1);
      expect(logs.map(({ msg }) => msg)).toContainEqual(expect.stringMatching(/restored/));
    },
  );

  test('sends on pausing, and is swapped while paused with its state and its queue', async () => {
    const file = writeProgram({
      hello: 'say("hello", protocol=1, snapshot=True)',
      message: 'count += 1; send(count)',
      pause: 'send(0)',
      snapshot: 'say("state", state=count)',
      restore: 'count = e["state"]',
    });
    const { run, outputs, until } = watchRun(file, { bus: 'inline' });
    await run.start();
    await run.write('In', 1);
    await until(() => outputs.length === 1);
    await run.pauseAim('Py');
    await run.write('In', 2);
    await run.swap({ aim: 'Py', implementation: file });
    await run.resumeAim('Py');
    run.endInput();
    await run.result;
    expect(outputs.slice(0, 2)).toEqual([1, 0]);
    expect(outputs.filter((n) => n > 0)).toEqual([1, 2]);
  });

  test.each(BUSES)('and its child end with a controller that gets SIGKILL (%s)', async (bus) => {
    const start =
      'subprocess.Popen(["sleep", "600"]); say("log", message="stuck")\nwhile True: time.sleep(1)';
    const { child, printed } = startAif(['run', writeProgram({ start }), '--bus', bus]);
    await printed(/stuck/);
    const processes = descendantsOf(child.pid);
    expect(processes.map(({ command }) => command)).toContain('sleep 600');
    child.kill('SIGKILL');
    expect(await untilGone(processes.map(({ pid }) => pid))).toEqual([]);
  });
});

test.each([
  ['no execute bit', '#!/bin/sh\n', 0o644, /run could not be started: .*EACCES.*chmod \+x/],
  ['no interpreter', '#!/absent/ruby\n', 0o755, /run could not be started: .*ENOENT.*interpreter/],
])('an executable with %s fails with a remedy', async (_, script, mode, message) => {
  const file = writeProgram(
    {},
    { Implementations: [{ BinaryName: 'run', Protocol: 'stdio' }], files: { run: script } },
  );
  chmodSync(join(dirname(file), 'run'), mode);
  expect((await feed(file)).result.error.message).toMatch(message);
});
