import type { Drawings, Update } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { AimsView } from './aims.js';
import { Controls } from './controls.js';
import { GraphView } from './graph.js';
import { ask, follow, reasonFor, Refusal } from './link.js';
import { LogView } from './log.js';
import { PanelsView } from './panels.js';
import { setText } from './parts.js';

const STATE_TONES = { starting: 'idle', running: 'good', paused: 'warn', stopping: 'idle' };

const graph = new GraphView(byId('graph'), choose);
const aims = new AimsView(choose);
const panels = new PanelsView(byId('panels'));
const controls = new Controls();
const log = new LogView();
let latest: Update | undefined;
let chosen: string | undefined;
let isLive = false;
let hasAskedForGraph = false;

function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return hours > 0 ? `${hours} h ${minutes} min` : `${minutes > 0 ? `${minutes} min ` : ''}${seconds % 60} s`;
}

function showAims(): void {
  const all = latest?.aims ?? [];
  const aim =
    all.find(({ name }) => name === chosen) ?? all.find(({ inputs }) => inputs.length > 0) ?? all[0];
  chosen = aim?.name;
  graph.show(all, chosen);
  aims.show(all, aim);
  controls.show(isLive ? latest?.state : undefined, aim);
}

function choose(aim: string): void {
  chosen = aim;
  showAims();
  byId('aim').scrollIntoView({ block: 'nearest', behavior: 'smooth' });
}

/** With a banner, what the page shows is no longer live. */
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
  hasAskedForGraph = true;
  try {
    graph.draw(await ask<Drawings>('graph'));
  } catch (error) {
    hasAskedForGraph = error instanceof Refusal;
    byId('graph').replaceChildren(element('p', { className: 'empty' }, reasonFor(error)));
  }
}

function onUpdate(update: Update): void {
  const { name, workflow, clock, state, startedAtMs, atMs, ending } = update;
  latest = update;
  byId('main').hidden = false;
  setText(byId('name'), name);
  setText(byId('facts'), `${workflow} · ${clock} clock · ${duration(atMs - startedAtMs)}`);
  if (!hasAskedForGraph) void fetchGraph();
  if (!ending) aims.record(update.aims, atMs);
  panels.show(update.panels, atMs, ending !== undefined);
  log.add(update.logs);
  if (!ending) return showState(state, STATE_TONES[state]);
  const how = { completed: 'it completed', stopped: 'it was stopped', failed: 'it failed' }[ending.status];
  const banner = `The run has ended: ${how}. ${ending.error ?? ''}`.trim();
  showState(ending.status, ending.status === 'failed' ? 'bad' : 'idle', banner);
}

function onBreak(refusal: Refusal | undefined): void {
  if (refusal) return showState('refused', 'bad', refusal.message);
  const age = latest ? ` These figures are from ${new Date(latest.atMs).toTimeString().slice(0, 8)}.` : '';
  showState(
    'link lost',
    'bad',
    `The link to the run is lost: it may have been killed, or be frozen.${age} Trying again…`,
  );
}

// A link to a later run on the same port differs only in its fragment.
addEventListener('hashchange', () => location.reload());
void follow(onUpdate, onBreak);
