import type { OutputPort } from '../../communication/links/output-port.js';
import type { ReaderChange } from '../aim.js';

/** Tracks which readers of an AIM's outputs are down, and what the AIM has been told of that. */
export class ReaderWatch {
  /** The ids of the links whose reader the AIM believes to be down. */
  private readonly toldDown = new Set<number>();

  constructor(private readonly outputs: readonly OutputPort[]) {}

  /** What the AIM has not been told yet, given the AIMs that are down now. It then counts as told. */
  takeChanges(downAims: ReadonlySet<string>): ReaderChange[] {
    const changes: ReaderChange[] = [];
    for (const { spec, senders } of this.outputs) {
      for (const { link, selectedKeys } of senders) {
        const isUp = !downAims.has(link.to.aim);
        if (isUp !== this.toldDown.has(link.id)) continue;
        if (isUp) this.toldDown.delete(link.id);
        else this.toldDown.add(link.id);
        changes.push({ port: spec.name, name: link.to.aim, keys: [...selectedKeys], isUp });
      }
    }
    return changes;
  }
}
