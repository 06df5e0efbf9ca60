import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buildClient } from '../../scripts/build-client.js';
import { loadTwin, Predictor } from '../../spg/predictor/index.js';
import { describeWithBrowser, launchBrowser } from '../support/browser.js';
import { folderWith } from '../support/files.js';
import { exportModel, ROWS } from './support.js';

const STRICT = "script-src 'self' 'wasm-unsafe-eval'";
const WITH_EVAL = "script-src 'self' 'unsafe-eval'";
const TICK = ROWS.at(-1).tick + 5;

const PLAY = `
  import { createRandom } from './netcode.js';
  import { loadTwin, Predictor, TwinReceiver, TwinSender } from './predictor.js';
  async function play() {
    const twin = loadTwin(await (await fetch('twin.onnx')).arrayBuffer());
    const predictor = new Predictor(twin);
    const rows = await (await fetch('rows.json')).json();
    for (const row of rows) predictor.add(row.player, row.tick, row);
    const sender = new TwinSender(twin, { threshold: 0.001 });
    const receiver = new TwinReceiver(sender.settings);
    const [{ player, packet }] = sender.offer(0, [rows[0]]);
    receiver.receive(player, packet, 0);
    return {
      estimates: predictor.predict(${TICK}, { all: true }),
      received: receiver.position(player, 0),
      random: typeof createRandom(1)(),
    };
  }
  play().catch((error) => ({ error: error.message })).then((result) => postMessage(result));`;

describeWithBrowser("aif-client's bundles in a browser", () => {
  let browser;
  let server;
  let expected;

  beforeAll(async () => {
    const client = folderWith();
    buildClient(client);
    const twin = readFileSync(await exportModel());
    const predictor = new Predictor(loadTwin(twin));
    for (const row of ROWS) predictor.add(row.player, row.tick, row);
    const { x, y, z } = ROWS[0].state;
    expected = { estimates: predictor.predict(TICK, { all: true }), received: [x, y, z], random: 'number' };

    const files = {
      '/strict': ['text/html', '', STRICT],
      '/with-eval': ['text/html', '', WITH_EVAL],
      '/play.js': ['text/javascript', PLAY, WITH_EVAL],
      '/netcode.js': ['text/javascript', readFileSync(join(client, 'dist/netcode.js'))],
      '/predictor.js': ['text/javascript', readFileSync(join(client, 'dist/predictor.js'))],
      '/rows.json': ['application/json', JSON.stringify(ROWS)],
      '/twin.onnx': ['application/octet-stream', twin],
    };
    server = createServer(({ url }, response) => {
      const [type, body, policy = STRICT] = files[url] ?? ['text/plain', ''];
      response.writeHead(200, { 'Content-Type': type, 'Content-Security-Policy': policy }).end(body);
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    browser = await launchBrowser();
  });

  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  async function play(path, isInWorker = false) {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
    return page.evaluate(
      (isInWorker) =>
        new Promise((resolve, reject) => {
          const script = Object.assign(document.createElement('script'), { type: 'module', src: 'play.js' });
          const source = isInWorker ? new Worker('play.js', { type: 'module' }) : window;
          source.onmessage = ({ data }) => resolve(data);
          source.onerror = script.onerror = () => reject(new Error('play.js did not load'));
          if (!isInWorker) document.head.append(script);
        }),
      isInWorker,
    );
  }

  /** Engines may round a logarithm or a sine differently. */
  const roughly = (value) =>
    JSON.parse(JSON.stringify(value), (_, part) =>
      typeof part === 'number' ? expect.closeTo(part, 3) : part,
    );

  test('a page predicts what Node.js does', async () => {
    expect(expected.estimates.map(({ method }) => method)).toContain('learned');
    expect(await play('/with-eval')).toEqual(roughly(expected));
  });

  test('under a strict policy, a page is told what to allow, and a worker with its own policy predicts', async () => {
    expect(await play('/strict')).toEqual({ error: expect.stringContaining("'unsafe-eval'") });
    expect(await play('/strict', true)).toEqual(roughly(expected));
  });
});
