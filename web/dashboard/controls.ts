import type { AimView, PauseRequest, SwapRequest, Update } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { ask, reasonFor } from './link.js';
import { setText } from './parts.js';

const valueOf = (id: string): string => byId<HTMLInputElement>(id).value.trim();

function tell(place: string, text: string, tone = ''): void {
  Object.assign(byId(place), { textContent: text, className: `outcome ${tone}` });
}

/** An AIM, all its replicas, and each composite around it. */
function targetsOf(aim: string): string[] {
  const parts = aim.replace(/\[\d+\]/g, '').split('/');
  return [...new Set([aim, ...parts.map((_, at) => parts.slice(0, parts.length - at).join('/'))])];
}

/** Pause, resume and swap. */
export class Controls {
  private readonly waiting = new Set<string>();
  private state: Update['state'] | undefined;
  private aim: AimView | undefined;

  constructor() {
    byId('pause').onclick = () => void this.act('pause', this.state === 'paused' ? 'resume' : 'pause', {});
    byId('aim-pause').onclick = () =>
      void this.act('aim-pause', this.aim?.state === 'paused' ? 'resume' : 'pause', { aim: this.aim?.name });
    byId('swap').onsubmit = (event) => {
      event.preventDefault();
      this.swap();
    };
  }

  /** `state` is undefined when the run cannot be reached. */
  show(state: Update['state'] | undefined, aim: AimView | undefined): void {
    if (aim && aim.name !== this.aim?.name) {
      byId<HTMLFormElement>('swap').reset();
      const options = targetsOf(aim.name).map((value) => element('option', { value }, value));
      byId('swap-target').replaceChildren(
        ...options,
        element('option', { value: '' }, 'every AIM with such a parameter'),
      );
      tell('aim-outcome', '');
    }
    [this.state, this.aim] = [state, aim];
    const isLive = state === 'running' || state === 'paused';
    const canPauseAim = state === 'running' && aim?.state !== 'stopped' && aim?.state !== 'failed';
    for (const [id, isAllowed] of Object.entries({
      pause: isLive,
      'aim-pause': canPauseAim,
      'swap-go': isLive,
    }))
      byId<HTMLButtonElement>(id).disabled = !isAllowed || this.waiting.has(id);
    setText(byId('pause'), state === 'paused' ? 'Resume' : 'Pause');
    setText(byId('aim-pause'), aim?.state === 'paused' ? 'Resume AIM' : 'Pause AIM');
  }

  private swap(): void {
    const lines = valueOf('swap-set')
      .split('\n')
      .filter((line) => line.trim() !== '');
    const bad = lines.find((line) => line.trim().indexOf('=') < 1);
    if (bad !== undefined) return tell('aim-outcome', `Parameters: write "${bad}" as NAME=VALUE.`, 'bad');
    const pairs = lines.map((line) => line.split(/=(.*)/, 2).map((part) => part.trim()) as [string, string]);
    void this.act('swap-go', 'swap', {
      aim: byId<HTMLSelectElement>('swap-target').value || undefined,
      implementation: valueOf('swap-implementation') || undefined,
      set: Object.fromEntries(pairs),
      isFresh: byId<HTMLInputElement>('swap-fresh').checked,
    });
  }

  private async act(button: string, call: string, body: PauseRequest | SwapRequest): Promise<void> {
    const place = button === 'pause' ? 'pause-outcome' : 'aim-outcome';
    tell(place, call === 'swap' ? 'Swapping…' : '');
    this.waiting.add(button);
    this.show(this.state, this.aim);
    try {
      const { message } = await ask(call, body);
      if (call === 'swap') tell(place, message, 'good');
    } catch (error) {
      tell(place, reasonFor(error), 'bad');
    }
    // The next update enables the button, under its new name.
    this.waiting.delete(button);
  }
}
