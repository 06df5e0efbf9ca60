// The README's figures must be those that the benchmarks wrote into docs/results.md.
import { textOf, tokensOf } from './support.js';

const tables = tokensOf('docs/results.md', 'table').map(({ header, rows }) =>
  rows.map((cells) => Object.fromEntries(cells.map(({ text }, at) => [header[at].text, text]))),
);

/** The cells of a column, in every row of the page that starts with these cells. */
function cells(start, column) {
  const startsSo = (row) => start.every((text, at) => Object.values(row)[at] === text);
  return tables.flat().flatMap((row) => (startsSo(row) && column in row ? [row[column]] : []));
}

/** The first number of a cell, rounded half up as people do. */
function rounded(cell, decimals = 0) {
  return (Math.round(Number(`${parseFloat(cell)}e${decimals}`)) / 10 ** decimals).toFixed(decimals);
}

const headlines = tokensOf('README.md', 'list_item')
  .map(({ text }) => /^\*\*(.+?)\.\*\* (.*)/.exec(text))
  .filter(Boolean);

const EXPECTED = {
  Prediction() {
    const [melee] = cells(['12 (200 ms)'], 'Twin / best classic');
    const [kartPlane, kart] = cells(['24 (200 ms)'], 'Twin / best classic');
    return ['200', rounded(melee, 2), rounded(kart, 2), rounded(kartPlane, 2)];
  },
  'In the server'() {
    const [starlink, , fiveG] = cells(['**all**'], 'Twin / repeat-last');
    return [starlink, fiveG];
  },
  'In your engine'() {
    const row = ['melee', 'Position and radius, from `--small`'];
    return ['64', cells(row, '64 players, median ms')[0], rounded(cells(row, '99th percentile')[0], 1)];
  },
  Traffic() {
    return cells(['All'], 'Ratio').map((ratio) => rounded(ratio, 2));
  },
  Cheats() {
    const numbers = (start, column) => cells(start, column)[0].match(/\d+(\.\d+)?/g);
    const [labelled, unlabelled] = [['With labels', '**All**'], ['rhythm, with no labels in training']];
    expect(cells(unlabelled, 'Result')[0]).toMatch(', 0 of');
    return [
      ['5', numbers(['melee, speed 1.05'], 'Result').slice(0, 2)],
      [numbers(['melee, honest'], 'Honest flagged'), numbers(['melee, honest'], 'Result')],
      [numbers(labelled, 'Cheats flagged')[1], numbers(labelled, 'AUC, with its 95% interval')[0]],
      [numbers(unlabelled, 'Result')[0], numbers(unlabelled, 'Honest flagged')],
    ].flat(2);
  },
  Messaging() {
    const [bare] = cells(["The ring: our time over the bare NATS client's"], 'Measured');
    const [, moleculer] = /With our packed bytes.*? Moleculer takes (\S+)/.exec(textOf('docs/results.md'));
    return [rounded(bare, 2), rounded(moleculer, 2)];
  },
  Capacity() {
    const [players] = cells(['Most players that hold, in the best placement'], 'Measured');
    const best = (column) => cells(['Two workers', players], column)[0];
    const [matches] = cells(
      ['Most two-player matches in one sidecar, with under 1% of ticks late'],
      'Measured',
    );
    expect(best('Holds')).toBe('yes');
    return [players, '60', rounded(best('GSp late'), 1), rounded(best('Audited (promised)'), 1), matches];
  },
};

test('every headline is checked', () => {
  expect(headlines.map(([, name]) => name)).toEqual(Object.keys(EXPECTED));
});

test.each(headlines.map(([, name, text]) => [name, text]))(
  'the figures under "%s" are the results',
  (name, text) => {
    expect(text.match(/\b\d+([.,]\d+)?\b/g)).toEqual(EXPECTED[name]());
  },
);
