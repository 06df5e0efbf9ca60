// What an audit shows of its evidence, in its text, its JSON and its page.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { renderAuditPage } from '../../spg/anticheat/report/page.js';
import { renderAuditText } from '../../spg/anticheat/report/text.js';
import { closedAfterTest } from '../sidecar/support.js';
import { describeWithBrowser, launchBrowser } from '../support/browser.js';
import { folderWith } from '../support/files.js';
import { train } from '../support/spg.js';
import { hopGame } from '../support/synthetic-games.js';
import { audit } from './support.js';

const [JUMP, X, Y] = [1, 2, 3];
const HOSTILE = `<img src=gone.png onerror=alert(1)>`;
const fresh = hopGame({ matches: 1, ticks: 2400, players: 1, seed: 2 });

const CHEATS = {
  fast: (cells) => cells.with(X, 1.3 * cells[X]).with(Y, 1.3 * cells[Y]),
  [HOSTILE]: (cells, tick) => cells.with(JUMP, tick % 2),
  honest: (cells) => cells,
  // Two teleports are too few for a flag.
  twice: (cells, tick) => cells.with(X, cells[X] + (tick > 600 && tick < 1800 ? 40 : 0)),
};

let model, source, file, result;
beforeAll(async () => {
  const game = hopGame({ matches: 6, ticks: 2400, players: 2 });
  ({ model } = await train(game.write(folderWith()), '--samples', '8000'));
  const rows = Object.entries(CHEATS).flatMap(([player, change], at) =>
    fresh.rows.map((row) => ({ ...row, match: `m${at}`, player, cells: change(row.cells, row.tick) })),
  );
  source = fresh.write(folderWith(), rows);
  file = join(folderWith(), 'report.html');
  result = await audit(source, model, '--report', file);
});

test('the page is all that --report adds', async () => {
  expect(result.players).toEqual((await audit(source, model)).players);
  expect(readFileSync(file).length).toBeLessThan(400_000);
});

test('a high score with no flag has its reason, which says that it is no flag', () => {
  const { flagged, score, reasons } = result.of('m3', 'twice');
  expect([flagged, score > 0.5]).toEqual([false, true]);
  expect(reasons).toEqual([expect.stringMatching(/^not flagged, only a hint: jumped further/)]);
  expect(renderAuditText(result)).toMatch(/twice .* - +not flagged, only a hint: jumped/);
});

test('a stale model heads both the text and the page', () => {
  const stale = { ...result, stale: [{ signal: 'speed', side: 'high', players: 4, matches: 2 }] };
  expect(renderAuditText(stale)).toMatch(/^The model is stale.*2 of 4 players flagged/m);
  expect(renderAuditPage(stale)).toMatch('class="verdict unknown"><h2>The model is stale');
  expect(renderAuditPage(result)).toMatch('class="verdict worse"><h2>2 of 4');
});

describeWithBrowser('the page', () => {
  test("charts each flag's own signal, fits a phone, and keeps names as text", async () => {
    const browser = await launchBrowser();
    closedAfterTest(() => browser.close());
    const page = await browser.newPage({ bypassCSP: true, viewport: { width: 360, height: 740 } });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    expect([requests.length, await page.locator('script, img').count()]).toEqual([1, 0]);
    expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(360);
    const sectionOf = (player) => page.locator('section.player', { hasText: `Player ${player},` });
    const chartsOf = (player) =>
      sectionOf(player)
        .getByRole('img')
        .evaluateAll((charts) => charts.map((chart) => chart.getAttribute('aria-label')));

    const fast = await chartsOf('fast');
    expect(fast[0]).toMatch(/row by row$/);
    expect(fast).toContainEqual(expect.stringMatching(/^Speed.*row by row$/));
    expect(await sectionOf('fast').innerText()).toMatch(/Outside the honest range in [1-9]\d of/);
    expect(await chartsOf(HOSTILE)).toContain('The columns that changed most');
    expect(await chartsOf(HOSTILE)).toContainEqual(expect.stringMatching(/over the match$/));
    expect(await sectionOf('twice').innerText()).toMatch(/Not flagged[^]*Only a hint: jumped/);
    expect(await chartsOf('twice')).toContainEqual(expect.stringMatching(/^Jumps.*over the match$/));
    expect(await sectionOf('honest').innerText()).toMatch('Not flagged, and their score is low');
  });
});
