import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { emptyRows, Origin, sequentialIds } from '../../spg/game/messages/frame.js';
import { spgInstruments } from '../../spg/server/dashboard/instruments.js';
import { MAX_LISTED_PLAYERS, PlayersPanel } from '../../spg/server/dashboard/players.js';
import { MAX_LISTED_VERDICTS, VerdictsPanel } from '../../spg/server/dashboard/verdicts.js';
import { panelOf, startWithDashboard } from '../support/dashboard.js';
import { range, runToEnd } from '../support/workflows.js';

const titlesOf = (graph) => spgInstruments(graph).flatMap((each) => each.read([]).map(({ title }) => title));
const figureOf = (update, title, label) =>
  panelOf(update, title).figures.find((each) => each.label === label).value;
const MATCH = { clock: 'stepped', players: 4, network: 'poor' };

test('a workflow gets the panels that it has the ports for', () => {
  const { graph } = loadWorkflow('spg-online');
  const plain = ['Time budget of a tick', 'Missing input', 'Players'];
  expect(titlesOf(graph)).toEqual(
    expect.arrayContaining([...plain, "The twin's error, one tick ahead", 'Verdicts']),
  );
  const aims = graph.aims.filter(({ name }) => !/Twin|Auditor|Gateway/.test(name));
  const links = graph.links.filter(({ from }) => aims.some(({ name }) => name === from.aim));
  expect(titlesOf({ ...graph, name: 'Other', aims, links })).toEqual(plain);
  expect(titlesOf(loadWorkflow('hello').graph)).toEqual([]);
  expect(titlesOf(loadWorkflow('spg-sidecar', { set: { model: '.' } }).graph)).toEqual([
    'Live score',
    'Verdicts',
  ]);
});

test("over a whole match, the panels' figures equal the summary's, and watching does not change the match", async () => {
  let instruments;
  const withPermanentProbes = (graph) =>
    (instruments = spgInstruments(graph)).map((each) => ({
      ...each,
      probes: each.probes.map((probe) => ({ ...probe, isStanding: true })),
    }));
  const set = { ...MATCH, ticks: 300 };
  const { run } = await startWithDashboard('spg-online', { set, instruments: withPermanentProbes });
  const { inputs, twin, stateHash } = (await run.result).outputs.Summary;
  const update = { panels: instruments.flatMap((each) => each.read([])) };
  expect(inputs.missing).toBeGreaterThan(0);
  expect(figureOf(update, 'Missing', 'missing')).toBeCloseTo((100 * inputs.missing) / inputs.expected);
  expect(figureOf(update, 'Missing', 'of those, from the twin')).toBeCloseTo(
    (100 * inputs.fromTwin) / inputs.missing,
  );
  expect(figureOf(update, 'twin', 'error in x')).toBeCloseTo(twin.oneTickError.state.x, 2);
  expect(figureOf(update, 'twin', 'GSp in time')).toBeCloseTo(100 - twin.missedTicks / 3);
  const unwatched = await runToEnd('spg-online', { set, bus: 'inline' });
  expect(unwatched.result.outputs.Summary.stateHash).toBe(stateHash);
});

test('a page that opens in mid-match gets live figures, and the verdicts from before', async () => {
  let onFlagged;
  const flagged = new Promise((resolve) => (onFlagged = resolve));
  const { watch } = await startWithDashboard('spg-online', {
    set: { ...MATCH, ticks: 1_000_000, cheat: 'flood' },
    onOutput: ({ name }) => name === 'Verdict' && onFlagged(),
  });
  await flagged;
  const update = await (await watch()).until((each) => figureOf(each, 'twin', 'error in x') > 0);
  expect(panelOf(update, 'Verdicts').table.rows.at(-1).cells.slice(0, 2)).toEqual(['player 0', 'report']);
  expect(panelOf(update, 'Players').table.rows.map(({ cells }) => cells.at(-1))).toEqual([
    'yes',
    'no',
    'no',
    'no',
  ]);
  const { bar } = panelOf(update, 'budget');
  expect(bar.whole).toBeCloseTo(1000 / 60);
  expect(bar.parts.filter(([, ms]) => ms > 0).map(([aim]) => aim)).toEqual(['GSE', 'BE', 'PE', 'RE']);
});

test('people and flagged players are listed first, and the lists are bounded', () => {
  const players = new PlayersPanel({ hasPeople: true, hasVerdicts: true });
  const inputs = emptyRows(sequentialIds(200), []);
  players.addInputs(inputs);
  inputs.origins[199] = Origin.twinInput;
  inputs.origins[150] = Origin.corrected;
  players.addInputs(inputs);
  players.setPeople({ people: [{ player: 199, name: 'Ada', isConnected: false }] });
  players.setFlagged(150, true);
  const { table, note } = players.read();
  expect(table.rows.slice(0, 3).map(({ cells }) => cells)).toEqual([
    ['199', 'Ada', 'away', 50, 'no'],
    ['150', '', '', 0, 'yes'],
    ['0', '', '', 0, 'no'],
  ]);
  expect([table.rows.length, note]).toEqual([MAX_LISTED_PLAYERS, expect.stringContaining('136 more')]);

  const verdicts = new VerdictsPanel();
  for (const score of range(80))
    verdicts.add('a', { score, action: 'kick', flagged: true, fromTick: 0, toTick: 1, reasons: [] });
  const { rows } = verdicts.read().table;
  expect([rows.length, rows[0].cells[2]]).toEqual([MAX_LISTED_VERDICTS, 79]);
});
