import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { renderReport } from '../../spg/index.js';
import { describeWithBrowser, launchBrowser } from '../support/browser.js';
import { folderWith } from '../support/files.js';
import { evaluated, offBy, recordingOf, track } from './support.js';

const NAMES = {
  game: '</title><script>document.title="ran"</script>',
  match: '<img src="gone.png" onerror="document.title=1">',
  player: `"'><iframe src=gone.html></iframe>&amp;`,
  axis: '</text></svg><img src=axis.png>',
  column: '<style>@import "gone.css";</style>',
  model: '<link rel=stylesheet href=gone.css>',
};

describeWithBrowser('the report, in a browser', () => {
  let browser, url;
  beforeAll(async () => {
    const state = {
      [NAMES.axis]: { kind: 'position' },
      y: { kind: 'position' },
      [NAMES.column]: { kind: 'number', engine: 'rules' },
    };
    const rows = [1, 2, 3].flatMap((n) =>
      track(NAMES.match, NAMES.player + n, 120, (tick) => [Math.sin(tick / 4) * n, tick / 5, tick]),
    );
    const twin = offBy(({ tick }, ahead) => [(tick * ahead) / 8000, 0], 0.08);
    const evaluation = await evaluated(
      recordingOf({ name: NAMES.game, state }, rows),
      { model: NAMES.model, ahead: [1, 3, 6], trafficRows: 200 },
      twin,
    );
    url = pathToFileURL(
      join(folderWith({ 'report.html': await renderReport(evaluation) }), 'report.html'),
    ).href;
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  test("makes no request, and shows users' names as text, even with its security policy off", async () => {
    const page = await browser.newPage({ bypassCSP: true });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(url);
    expect(requests).toEqual([url]);
    expect(await page.title()).toBe(`The twin on ${NAMES.game}`);
    expect(await page.locator('script, img, iframe, body style, body link').count()).toBe(0);
    const text = await page.locator('body').innerText();
    for (const name of Object.values(NAMES)) expect(text).toContain(name);
    expect(await page.locator('.paths svg').first().textContent()).toContain(NAMES.axis);
  });

  test('puts a table below its chart rather than clip it', async () => {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1000 } });
    await page.goto(url);
    // As wide as the table of a game with a logged velocity.
    await page
      .locator('.beside table')
      .first()
      .evaluate((table) => (table.style.minWidth = '900px'));
    const clipped = await page
      .locator('.beside .scrolls')
      .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
    expect(clipped).toBe(0);
  });

  test("shows every part on a phone's screen, with scripts off and no error", async () => {
    const page = await browser.newPage({ javaScriptEnabled: false, viewport: { width: 360, height: 740 } });
    const messages = [];
    page.on('console', (message) => messages.push(message.text()));
    await page.goto(url);
    expect(await page.locator('h2').allInnerTexts()).toEqual([
      'The twin helps.',
      'Mean position error',
      'The twin against the classic methods',
      '95th percentile of the position error',
      'The 90% radius',
      'True and predicted paths',
      'Traffic of sending by threshold',
      'The four AI AIMs',
      'Cost per tick',
    ]);
    const charts = await page.getByRole('img').all();
    expect(charts).toHaveLength(4 + 6 + 1);
    for (const chart of charts) expect((await chart.boundingBox()).width).toBeGreaterThan(280);
    expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(360);
    expect(messages).toEqual([]);
  });
});
