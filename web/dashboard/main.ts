// The dashboard page's entry point: it follows the run, and passes each update to the views.
import type { Drawings, LiveUpdate } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { AimsView } from './aims.js';
import { ApiError, callApi, describeError, followRun } from './api.js';
import { RunControls } from './controls.js';
import { GraphView } from './graph.js';
import { LogView } from './log.js';
import { PanelsView } from './panels.js';
import { formatTime, setText } from './ui-helpers.js';

const STATE_TONES = { starting: 'idle', running: 'good', paused: 'warn', stopping: 'idle' };

const graph = new GraphView(byId('graph'), select);
const aims = new AimsView(select);
const panels = new PanelsView(byId('panels'), byId('warnings'));
const controls = new RunControls();
const log = new LogView();
let latest: LiveUpdate | undefined;
let selected: string | undefined;
let isLive = false;
let hasRequestedGraph = false;

function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  if (hours > 0) return `${hours} h ${minutes} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

function showAims(): void {
  const all = latest?.aims ?? [];
  const aim =
    all.find(({ name }) => name === selected) ?? all.find(({ inputs }) => inputs.length > 0) ?? all[0];
  selected = aim?.name;
  graph.show(all, selected);
  aims.show(all, aim);
  controls.show(isLive ? latest?.state : undefined, aim);
}

function select(aim: string): void {
  selected = aim;
  showAims();
  byId('aim').scrollIntoView({ block: 'nearest', behavior: 'smooth' });
}

/** Shows the run's state. A banner is given if the page's figures are not live, and says why. */
function showState(state: string, tone: string, banner?: string): void {
  isLive = banner === undefined;
  setText(byId('state'), state);
  byId('state').className = `pill ${tone}`;
  setText(byId('banner'), banner ?? '');
  Object.assign(byId('banner'), { hidden: isLive, className: tone });
  document.body.classList.toggle('stale', !isLive);
  document.title = `${latest?.name ?? 'aif'}: ${state}`;
  showAims();
}

async function fetchGraph(): Promise<void> {
  hasRequestedGraph = true;
  try {
    graph.draw(await callApi<Drawings>('graph'));
  } catch (error) {
    // A refusal is final. After a network error, the next update tries again.
    hasRequestedGraph = error instanceof ApiError;
    byId('graph').replaceChildren(element('p', { className: 'empty' }, describeError(error)));
  }
}

function onUpdate(update: LiveUpdate): void {
  const { name, workflow, clock, state, startedAtMs, atMs, ending } = update;
  latest = update;
  byId('main').hidden = false;
  setText(byId('name'), name);
  setText(byId('facts'), `${workflow} · ${clock} clock · ${formatDuration(atMs - startedAtMs)}`);
  if (!hasRequestedGraph) void fetchGraph();
  if (!ending) aims.record(update.aims, atMs);
  panels.show(update.panels, atMs, ending !== undefined);
  log.add(update.logs);
  if (!ending) return showState(state, STATE_TONES[state]);
  const how = { completed: 'it completed', stopped: 'it was stopped', failed: 'it failed' }[ending.status];
  const banner = `The run has ended: ${how}. ${ending.error ?? ''}`.trim();
  showState(ending.status, ending.status === 'failed' ? 'bad' : 'idle', banner);
}

function onDisconnect(apiError: ApiError | undefined): void {
  if (apiError) return showState('refused', 'bad', apiError.message);
  const age = latest ? ` These figures are from ${formatTime(latest.atMs)}.` : '';
  showState(
    'link lost',
    'bad',
    `The link to the run is lost: it may have been killed, or be frozen.${age} Trying again…`,
  );
}

// The link to a later run on the same port differs only in its fragment, for which a browser does not reload by itself.
addEventListener('hashchange', () => location.reload());
void followRun(onUpdate, onDisconnect);
