// Measures cloud play in a real browser: the time from input to picture, and the bit rate.
// That time includes deliberate waiting: one tick of lead, 2.5 ticks of input buffer, and half a tick for the
// next frame.
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { WorkflowRun } from '../aif/index.js';
import { packagePath } from '../aif/platform/paths.js';
import { quantile } from '../netcode/quantile.js';
import type { Invitation, Streams } from '../spg/game/messages/wire.generated.js';
import { markdownTable, writeResults } from './tables.js';

const SECONDS = { warmUp: 8, measured: 30 };
const KEYS = ['ArrowUp', 'ArrowRight', 'ArrowDown', 'ArrowLeft'];
/** Each case is a game, and the latency to add in each direction, in ms. */
const CASES = [
  ['arena', 0],
  ['arena', 40],
  ['pong', 0],
] as const;

async function measure(browser: Browser, game: string, latencyMs: number): Promise<(string | number)[]> {
  let invite!: (invitation: Invitation) => void;
  const invited = new Promise<Invitation>((resolve) => (invite = resolve));
  const run = new WorkflowRun('spg-cloud', {
    set: { game, people: 1, botStreams: 0, ticks: 1_000_000 },
    onOutput: ({ name }, message) => void (name === 'Invitation' && invite(message as Invitation)),
  });
  if (!(await run.start())) throw new Error((await run.result).error?.message);
  const page = await browser.newPage({ viewport: { width: 970, height: 360 } });
  await page.goto((await invited).url);
  await page.getByRole('button', { name: 'Play' }).click();
  await page.fill('#latencyMs', String(latencyMs));
  await page.keyboard.down('Space');
  const play = async (seconds: number): Promise<void> => {
    for (let turn = 0; turn < seconds; turn++)
      await page.keyboard.press(KEYS[turn % KEYS.length]!, { delay: 1000 });
  };
  await play(SECONDS.warmUp);
  await page.evaluate(
    `window.shown = []; addEventListener('picture', ({ detail }) => shown.push(detail.delaysMs))`,
  );
  const startMs = performance.now();
  await play(SECONDS.measured);
  const shown = await page.evaluate<number[][]>('shown');
  const seconds = (performance.now() - startMs) / 1000;
  await page.close();
  const { kilobitsPerSecond } = (await run.stop()).outputs['Streams'] as Streams;
  const delays = [0.5, 0.95].map((share) => quantile(shown.flat(), share)!.toFixed(0));
  return [game, latencyMs, ...delays, (shown.length / seconds).toFixed(1), kilobitsPerSecond];
}

const { findChromium } = (await import(pathToFileURL(packagePath('scripts/fetch-chromium.js')).href)) as {
  findChromium: () => string;
};
const browser = await chromium.launch({ executablePath: findChromium() });
const rows = [];
for (const [game, latencyMs] of CASES) rows.push(await measure(browser, game, latencyMs));
await browser.close();
const header = ['Game', 'Added latency, ms a way', 'Input to picture, median ms', '95th percentile'];
await writeResults('cloud', markdownTable([...header, 'Frames a second', 'Video, kbit/s'], rows));
