import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { DashboardRun } from '../../aif/tools/dashboard/dashboard-run.js';
import { spgInstruments } from '../../spg/server/dashboard/instruments.js';
import { folderWith } from './files.js';

const runs = [];
afterEach(() => Promise.all(runs.splice(0).map((run) => run.stop())));

/** An HTTP client for the dashboard at a link. A header that is undefined is left out. */
export function clientOf(link) {
  const { port, hash } = new URL(link);
  const token = hash.replace('#token=', '');
  const open = (path, { body, method = body === undefined ? 'GET' : 'POST', ...more } = {}) =>
    new Promise((resolve, reject) => {
      const given = Object.entries({ Authorization: `Bearer ${token}`, ...more });
      const headers = Object.fromEntries(given.filter(([, value]) => value !== undefined));
      request({ host: '127.0.0.1', port, path, method, headers, agent: false }, resolve)
        .on('error', reject)
        .end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
  const call = async (path, options) => {
    const response = await open(path, options);
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  };
  /** Opens the live stream. `until` resolves to the next update that meets a condition. */
  const watch = async () => {
    const response = await open('/api/live');
    const reader = createInterface({ input: response }).on('error', () => undefined);
    const lines = reader[Symbol.asyncIterator]();
    const until = async (condition = () => true) => {
      for (;;) {
        const { value, done } = await lines.next();
        if (done) throw new Error('the updates ended first');
        if (condition(JSON.parse(value))) return JSON.parse(value);
      }
    };
    return { until, close: () => response.destroy() };
  };
  return { port, token, call, watch };
}

/** An inline run with its dashboard, which is stopped after the test. */
export async function startWithDashboard(workflow, options = {}) {
  const home = folderWith();
  const run = new DashboardRun(workflow, {
    bus: 'inline',
    home,
    ui: true,
    instruments: spgInstruments,
    ...options,
  });
  runs.push(run);
  if (!(await run.start())) throw new Error((await run.result).error?.message);
  return { run, ...clientOf(run.dashboardUrl) };
}

export const panelOf = ({ panels }, title) => panels.find((panel) => panel.title.includes(title));
