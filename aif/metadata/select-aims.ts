// Matches the patterns by which users name AIMs, as in `--swap`, `--place` and `aif pause`.
import { InputError, nearest, suggest } from '../platform/errors.js';

/** `Peer[2]/In` gives `Peer/In`. */
export function withoutReplicas(name: string): string {
  return name.replace(/\[\d+\]/g, '');
}

/** Whether the last parts of a name are those of the pattern. A part with no index stands for every replica. */
function endsWithPattern(name: string, pattern: string[]): boolean {
  const parts = name.split('/').slice(-pattern.length);
  return pattern.every((part, at) => part === parts[at] || part === withoutReplicas(parts[at] ?? '/'));
}

/**
 * The instance names that a pattern matches. A match of a whole path wins over a match of the end of a longer one.
 */
export function selectNames(pattern: string, names: string[]): string[] {
  const parts = pattern.split('/');
  const found = names.filter((name) => pattern === '*' || endsWithPattern(name, parts));
  const whole = found.filter((name) => name.split('/').length === parts.length);
  if (whole.length > 0) return whole;
  const distinctAims = [...new Set(found.map(withoutReplicas))];
  if (distinctAims.length === 1) return found;
  if (distinctAims.length > 1)
    throw new InputError(`"${pattern}" could be ${distinctAims.join(' or ')}. Write one in full.`);
  const paths = [...new Set(names.map(withoutReplicas))];
  const lastParts = paths.map((path) => path.split('/').at(-1)!);
  // Where only the index is wrong, the replicas that exist are the useful hint.
  const replicas = names.filter((name) => endsWithPattern(name, parts.map(withoutReplicas)));
  const hint =
    replicas.length > 0
      ? suggest('', replicas)
      : suggest(pattern, nearest(pattern, lastParts) === undefined ? paths : lastParts);
  throw new InputError(`there is no such AIM as "${pattern}". ${hint}`);
}

/** `A/B/C` gives `A`, `A/B` and `A/B/C`. */
function pathsTo(name: string): string[] {
  return name.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
}

/**
 * The leaves that a pattern matches: `Twin/PE-AI`, or `PE-AI` if only one AIM is called that; `Peer[2]`, or `Peer`
 * for every replica; a composite for all within it; `*` for all. Throws an `InputError` if the pattern matches
 * nothing, or is ambiguous.
 */
export function selectAims<Node extends { name: string }>(pattern: string, nodes: readonly Node[]): Node[] {
  if (typeof pattern !== 'string') throw new InputError('give the name of an AIM.');
  const chosen = new Set(selectNames(pattern, [...new Set(nodes.flatMap(({ name }) => pathsTo(name)))]));
  return nodes.filter(({ name }) => pathsTo(name).some((path) => chosen.has(path)));
}
