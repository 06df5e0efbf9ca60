import type { AimView, Drawing, Drawings } from '../../aif/tools/dashboard/protocol.js';
import { formatNumber, setText, svgElement, TONES } from './ui-helpers.js';

const MARGIN = 6;
/** Below this scale the text would be unreadable, so the graph scrolls instead. */
const MIN_SCALE = 0.65;
const MAX_SCALE = 1.1;
/** As a share of the arrowhead's length. */
const ARROWHEAD_HALF_WIDTH = 0.4;
/** A box of replicas shows the state of the one that is worst off. */
const WORST_FIRST = ['bad', 'warn', 'idle', 'good'];

type Aims = Map<string, AimView>;
/** Refreshes one drawn element with the latest figures. */
type Updater = (aims: Aims, selected: string | undefined) => void;

/**
 * Messages a second. An output counts once however many replicas read it, and a workflow's input is counted at
 * its reader.
 */
function rateOf({ links }: Drawing['arrows'][number], aims: Aims): number {
  const rates = links.map(({ from, to }): [string, number] => {
    const port = aims.has(from.aim)
      ? aims.get(from.aim)!.outputs.find(({ name }) => name === from.port)
      : aims.get(to.aim)?.inputs.find(({ name }) => name === to.port);
    return [JSON.stringify(from), port?.perSecond ?? 0];
  });
  return [...new Map(rates).values()].reduce((sum, rate) => sum + rate, 0);
}

function drawArrow(arrow: Drawing['arrows'][number]): [SVGElement, Updater] {
  const { curve, tip, labelAt, isLossy, links } = arrow;
  const [x, y] = curve.at(-1)!;
  // The arrowhead is a triangle from the curve's end to the tip. Its base is perpendicular to that direction.
  const dx = (tip[0] - x) * ARROWHEAD_HALF_WIDTH;
  const dy = (tip[1] - y) * ARROWHEAD_HALF_WIDTH;
  const ports = new Set(links.map(({ from, to }) => `${from.port} → ${to.port}`));
  const label = svgElement('text', { x: labelAt[0], y: labelAt[1] });
  const group = svgElement(
    'g',
    { class: isLossy ? 'arrow lossy' : 'arrow' },
    svgElement('title', {}, [...ports].join('\n')),
    svgElement('path', { d: `M${curve[0]!.join()}C${curve.slice(1).join(' ')}` }),
    svgElement('polygon', { points: [tip, [x - dy, y + dx], [x + dy, y - dx]].join(' ') }),
    label,
  );
  const update: Updater = (aims, selected) => {
    const rate = rateOf(arrow, aims);
    setText(label, rate > 0 ? `${formatNumber(rate)}/s` : '');
    group.classList.toggle('flowing', rate > 0);
    group.classList.toggle(
      'chosen',
      links.some(({ from, to }) => from.aim === selected || to.aim === selected),
    );
  };
  return [group, update];
}

function drawBox(box: Drawing['boxes'][number], select: (aim: string) => void): [SVGElement, Updater] {
  const { x, y, width, height, label, aims: names } = box;
  const middle = x + width / 2;
  const isPort = names.length === 0;
  const outline = svgElement('rect', { x, y, width, height, rx: isPort ? height / 2 : 8 });
  const name = svgElement('text', { x: middle, y: y + (isPort ? height / 2 : 16) }, label);
  if (isPort) return [svgElement('g', { class: 'port' }, outline, name), () => undefined];
  const status = svgElement('text', { class: 'status', x: middle, y: y + 34 });
  const group = svgElement(
    'g',
    { role: 'button', tabindex: 0 },
    svgElement('title', {}, names[0]!),
    outline,
    name,
    status,
  );
  group.onclick = () => select(names[0]!);
  group.onkeydown = ({ key }) => {
    if (key === 'Enter') select(names[0]!);
  };
  const update: Updater = (aims, selected) => {
    const replicas = names.flatMap((each) => aims.get(each) ?? []);
    const rank = ({ state }: AimView): number => WORST_FIRST.indexOf(TONES[state]);
    const state = replicas.toSorted((a, b) => rank(a) - rank(b))[0]?.state ?? 'starting';
    const total = (key: 'inPerSecond' | 'outPerSecond'): string =>
      formatNumber(Math.round(replicas.reduce((sum, aim) => sum + aim[key], 0)));
    setText(
      status,
      state === 'running' ? `${total('inPerSecond')} in · ${total('outPerSecond')} out` : state,
    );
    group.setAttribute(
      'class',
      `box ${TONES[state]}${names.some((each) => each === selected) ? ' chosen' : ''}`,
    );
  };
  return [group, update];
}

/** The workflow's graph, which runs across a wide window and down a narrow one. */
export class GraphView {
  private drawing: Drawing | undefined;
  private updaters: Updater[] = [];
  private shown: Parameters<Updater> = [new Map(), undefined];

  constructor(
    private readonly root: HTMLElement,
    private readonly select: (aim: string) => void,
  ) {}

  draw({ across, down }: Drawings): void {
    const fit = (): void => {
      const fits = across.width * MIN_SCALE <= this.root.clientWidth;
      const drawing = fits || across.width < down.width ? across : down;
      if (drawing === this.drawing) return;
      this.drawing = drawing;
      this.build(drawing);
    };
    addEventListener('resize', fit);
    fit();
  }

  show(aims: AimView[], selected: string | undefined): void {
    this.shown = [new Map(aims.map((aim) => [aim.name, aim])), selected];
    for (const update of this.updaters) update(...this.shown);
  }

  private build({ width, height, composites, boxes, arrows }: Drawing): void {
    const parts = [...arrows.map(drawArrow), ...boxes.map((box) => drawBox(box, this.select))];
    const picture = svgElement(
      'svg',
      { viewBox: [-MARGIN, -MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(' ') },
      ...composites.map(({ label, ...bounds }) =>
        svgElement(
          'g',
          { class: 'composite' },
          svgElement('rect', { ...bounds, rx: 10 }),
          svgElement('text', { x: bounds.x + 10, y: bounds.y + 13 }, label),
        ),
      ),
      ...parts.map(([part]) => part),
    );
    picture.style.minWidth = `${width * MIN_SCALE}px`;
    picture.style.maxWidth = `${width * MAX_SCALE}px`;
    this.root.replaceChildren(picture);
    this.updaters = parts.map(([, update]) => update);
    for (const update of this.updaters) update(...this.shown);
  }
}
