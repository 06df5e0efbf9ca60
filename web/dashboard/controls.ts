import type { AimView, LiveUpdate, PauseRequest, SwapRequest } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { callApi, describeError } from './api.js';
import { setText } from './ui-helpers.js';

const valueOf = (id: string): string => byId<HTMLInputElement>(id).value.trim();

function showOutcome(outcomeId: string, text: string, tone = ''): void {
  Object.assign(byId(outcomeId), { textContent: text, className: `outcome ${tone}` });
}

/** What a swap may target, from the narrowest up: the AIM, all its replicas, and each composite around it. */
function targetsOf(aim: string): string[] {
  const parts = aim.replace(/\[\d+\]/g, '').split('/');
  const enclosing = parts.map((_, levelsUp) => parts.slice(0, parts.length - levelsUp).join('/'));
  return [...new Set([aim, ...enclosing])];
}

/** The buttons and the form that pause, resume and swap. */
export class RunControls {
  private readonly pendingButtons = new Set<string>();
  private state: LiveUpdate['state'] | undefined;
  private aim: AimView | undefined;

  constructor() {
    byId('pause').onclick = () =>
      void this.sendAction('pause', this.state === 'paused' ? 'resume' : 'pause', {});
    byId('aim-pause').onclick = () =>
      void this.sendAction('aim-pause', this.aim?.state === 'paused' ? 'resume' : 'pause', {
        aim: this.aim?.name,
      });
    byId('swap').onsubmit = (event) => {
      event.preventDefault();
      this.swap();
    };
  }

  /** `state` is undefined when the run cannot be reached. */
  show(state: LiveUpdate['state'] | undefined, aim: AimView | undefined): void {
    if (aim && aim.name !== this.aim?.name) {
      byId<HTMLFormElement>('swap').reset();
      const options = targetsOf(aim.name).map((value) => element('option', { value }, value));
      byId('swap-target').replaceChildren(
        ...options,
        element('option', { value: '' }, 'every AIM with such a parameter'),
      );
      showOutcome('aim-outcome', '');
    }
    this.state = state;
    this.aim = aim;
    const isLive = state === 'running' || state === 'paused';
    const canPauseAim = state === 'running' && aim?.state !== 'stopped' && aim?.state !== 'failed';
    const isAllowedById = { pause: isLive, 'aim-pause': canPauseAim, 'swap-go': isLive };
    for (const [id, isAllowed] of Object.entries(isAllowedById))
      byId<HTMLButtonElement>(id).disabled = !isAllowed || this.pendingButtons.has(id);
    setText(byId('pause'), state === 'paused' ? 'Resume' : 'Pause');
    setText(byId('aim-pause'), aim?.state === 'paused' ? 'Resume AIM' : 'Pause AIM');
  }

  private swap(): void {
    const lines = valueOf('swap-set')
      .split('\n')
      .filter((line) => line.trim() !== '');
    const bad = lines.find((line) => line.trim().indexOf('=') < 1);
    if (bad !== undefined)
      return showOutcome('aim-outcome', `Parameters: write "${bad}" as NAME=VALUE.`, 'bad');
    const pairs = lines.map((line) => line.split(/=(.*)/, 2).map((part) => part.trim()) as [string, string]);
    void this.sendAction('swap-go', 'swap', {
      aim: byId<HTMLSelectElement>('swap-target').value || undefined,
      implementation: valueOf('swap-implementation') || undefined,
      set: Object.fromEntries(pairs),
      isFresh: byId<HTMLInputElement>('swap-fresh').checked,
    });
  }

  private async sendAction(button: string, call: string, body: PauseRequest | SwapRequest): Promise<void> {
    const outcomeId = button === 'pause' ? 'pause-outcome' : 'aim-outcome';
    showOutcome(outcomeId, call === 'swap' ? 'Swapping…' : '');
    this.pendingButtons.add(button);
    this.show(this.state, this.aim);
    try {
      const { message } = await callApi(call, body);
      if (call === 'swap') showOutcome(outcomeId, message, 'good');
    } catch (error) {
      showOutcome(outcomeId, describeError(error), 'bad');
    }
    // The button stays disabled until the next update, which also gives it its new label.
    this.pendingButtons.delete(button);
  }
}
