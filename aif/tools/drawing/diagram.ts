import { WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../../metadata/graph.js';
import type { ResolvedWorkflow } from '../../metadata/load-workflow.js';
import type { Instance } from '../../metadata/resolve/instantiate.js';
import { withoutReplicas } from '../../metadata/select-aims.js';

export interface Box {
  /** A generated id, so that no name from the user is ever read as syntax. */
  id: string;
  /** `unknown` is an AIM whose descriptor was not found. */
  kind: 'aim' | 'unknown' | 'composite' | 'port';
  lines: string[];
  /** The boxes inside a composite. */
  boxes: Box[];
}

export interface Arrow {
  from: string;
  to: string;
  label: string;
  isLossy: boolean;
}

/** A workflow's drawing, independent of the output format. Its text holds no control characters. */
export interface Diagram {
  title: string;
  boxes: Box[];
  arrows: Arrow[];
}

const MAX_TEXT_LENGTH = 120;

/** Keeps the end of a long text, and replaces the characters that cannot be printed. */
function printable(text: string): string {
  const short = text.length > MAX_TEXT_LENGTH ? `...${text.slice(3 - MAX_TEXT_LENGTH)}` : text;
  return short
    .normalize()
    .replace(/\s/g, ' ')
    .replace(/[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu, '\uFFFD');
}

/** The replicas of an AIM share one box, and their links one arrow. */
export function toDiagram({ root, leaves, links }: ResolvedWorkflow): Diagram {
  const ids = new Map<string, string>();
  const idOf = (...key: string[]): string => {
    const text = JSON.stringify(key);
    if (!ids.has(text)) ids.set(text, `n${ids.size}`);
    return ids.get(text)!;
  };
  const endId = ({ aim, port }: { aim: string; port: string }): string =>
    aim === WORKFLOW_INPUT || aim === WORKFLOW_OUTPUT ? idOf(aim, port) : idOf(withoutReplicas(aim));
  const portBoxes = (aim: string, specs: { name: string }[]): Box[] =>
    specs.map(({ name }) => ({
      id: endId({ aim, port: name }),
      kind: 'port',
      lines: [printable(name)],
      boxes: [],
    }));

  const boxesOf = (instances: Instance[]): Box[] => {
    const groups = new Map<string, Instance[]>();
    for (const instance of instances) {
      // Where only some replicas were swapped, leaves and composites may share a name.
      const name = withoutReplicas(instance.name);
      const id = instance.node ? idOf(name) : idOf('', name);
      groups.set(id, [...(groups.get(id) ?? []), instance]);
    }
    return [...groups].map(([id, replicas]) => {
      const { name } = replicas[0]!;
      const label = withoutReplicas(name).split('/').at(-1)!;
      const swapped = replicas
        .filter((one) => one.type !== one.original)
        .map((one) => `(${one.implementation})`);
      const lines = [replicas.length > 1 ? `${label} ×${replicas.length}` : label, ...new Set(swapped)];
      return {
        id,
        kind: kindOf(replicas[0]!),
        lines: lines.map(printable),
        boxes: boxesOf(replicas.flatMap(childrenOf)),
      };
    });
  };
  const boxes = [
    ...portBoxes(WORKFLOW_INPUT, root.inputs),
    ...boxesOf(root.node ? [root] : childrenOf(root)),
    ...portBoxes(WORKFLOW_OUTPUT, root.outputs),
  ];

  const inputsOf = new Map(leaves.map(({ name, inputs }) => [name, inputs]));
  const arrows = new Map<string, Arrow>();
  for (const { from, to, isLossless } of links) {
    const expires = inputsOf.get(to.aim)?.find(({ name }) => name === to.port)?.maxAgeMs !== undefined;
    // The workflow's own ports have their names in their boxes.
    const ports = [from, to].filter(({ aim }) => inputsOf.has(aim)).map(({ port }) => printable(port));
    const label = [...new Set(ports)].join(' → ');
    const arrow = { from: endId(from), to: endId(to), label, isLossy: !isLossless || expires };
    arrows.set(JSON.stringify(arrow), arrow);
  }
  return { title: printable(root.original.name), boxes, arrows: [...arrows.values()] };
}

function kindOf({ type, node }: Instance): Box['kind'] {
  if (type.missing) return 'unknown';
  return node ? 'aim' : 'composite';
}

function childrenOf({ children }: Instance): Instance[] {
  return [...children.values()].flat();
}
