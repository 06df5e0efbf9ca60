import { InputError, suggest } from '../../../../aif/sdk/index.js';
import { type LockstepMatch, SERVER } from '../match.js';

const KINDS = ['kill', 'cut', 'slow', 'edit', 'late'] as const;

/** A fault that is injected into a node, between two ticks of the run's clock. */
export interface NodeFault {
  kind: Exclude<(typeof KINDS)[number], 'late'>;
  /** `host` is whichever node hosts when the fault begins, and `all` is every peer. */
  who: number | 'host' | 'all';
  fromTick: number;
  toTick: number;
}

const SYNTAX = /^([a-z]+)\s*:\s*([a-z]+|\d+)\s*@\s*(\d{1,10})(?:\s*-\s*(\d{1,10}))?$/;
const MAX_FAULTS = 1000;

function parseFault(
  text: string,
  { settings, hasServer }: Pick<LockstepMatch, 'settings' | 'hasServer'>,
): NodeFault {
  const invalid = (cause: string): InputError =>
    new InputError(`faults: ${JSON.stringify(text.slice(0, 60))}: ${cause}`);
  const [, name, target, from, to] = SYNTAX.exec(text.toLowerCase()) ?? [];
  if (!name || !target) throw invalid('write KIND:WHO@TICK or KIND:WHO@FROM-TO, such as kill:host@300-480.');
  const kind = KINDS.find((each) => each === name);
  if (!kind) throw invalid(`there is no fault "${name}". ${suggest(name, KINDS)}`);
  if (target === 'server' && !hasServer)
    throw invalid(`a ${settings.topology} match has no server. Name a peer.`);
  let who: NodeFault['who'];
  if (target === 'host' || target === 'all') who = target;
  else if (target === 'server') who = SERVER;
  else if (Number(target) < settings.players) who = Number(target);
  else throw invalid(`name a peer from 0 to ${settings.players - 1}, or host, server or all.`);
  const fromTick = Number(from);
  const toTick = Number(to ?? Infinity);
  if (to !== undefined && (kind === 'edit' || kind === 'late'))
    throw invalid(`"${kind}" happens at one tick. Leave out -${to}.`);
  if (toTick <= fromTick) throw invalid('it ends before it begins. Give the earlier tick first.');
  if (fromTick >= settings.ticks) throw invalid(`the match has only ${settings.ticks} ticks. Raise "ticks".`);
  // A node that joins late is one that is dead from the start.
  return kind === 'late'
    ? { kind: 'kill', who, fromTick: -Infinity, toTick: fromTick }
    : { kind, who, fromTick, toTick };
}

/** Reads the parameter `faults`, such as `kill:host@300-480, edit:3@100`. */
export function parseFaults(text: string, match: Pick<LockstepMatch, 'settings' | 'hasServer'>): NodeFault[] {
  const parts = text.split(/[,;\n]/).flatMap((part) => part.trim() || []);
  if (parts.length > MAX_FAULTS) throw new InputError(`faults: there are over ${MAX_FAULTS}. Give fewer.`);
  return parts.map((part) => parseFault(part, match));
}
