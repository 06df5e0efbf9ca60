import type { Envelope } from '../../communication/links/envelope.js';

/**
 * The part of a message's envelope that orders it: its sender, the message that it answers, and its place on
 * each link.
 */
export interface CausalInfo extends Partial<Pick<Envelope, 'cause' | 'addressees'>> {
  sender: string;
}

/**
 * For each message, the messages that must come before it: its sender's previous message, its cause, and the
 * input that its reader answered before it.
 */
function findPredecessors<Message extends CausalInfo>(
  arrived: Message[],
): Map<Message, (Message | undefined)[]> {
  const deliveries = new Map<string, Message>();
  for (const message of arrived)
    for (const { link, sequence } of message.addressees ?? []) deliveries.set(`${link}:${sequence}`, message);
  const predecessors = new Map(arrived.map((message) => [message, [] as (Message | undefined)[]]));
  const lastSent = new Map<string, Message>();
  const lastHandled = new Map<string, Message>();
  for (const message of arrived) {
    const { sender } = message;
    const cause = deliveries.get(`${message.cause?.source}:${message.cause?.sequence}`);
    predecessors.get(message)!.push(lastSent.get(sender), cause);
    lastSent.set(sender, message);
    if (!cause || cause === lastHandled.get(sender)) continue;
    predecessors.get(cause)!.push(lastHandled.get(sender));
    lastHandled.set(sender, cause);
  }
  return predecessors;
}

/**
 * Sorts messages topologically. A broker may deliver two processes' messages to the recorder in one order,
 * and to their reader in the other. This puts each message after its cause, and an AIM's inputs in the order
 * in which it answered them. Where two readers saw different orders, the order of arrival decides. Each
 * sender's own order is always kept.
 */
export function inCausalOrder<Message extends CausalInfo>(arrived: Message[]): Message[] {
  const predecessors = findPredecessors(arrived);
  const ordered = new Set<Message>();
  const isReady = (message: Message): boolean =>
    predecessors.get(message)!.every((earlier) => !earlier || ordered.has(earlier));
  const remaining = [...arrived];
  while (remaining.length > 0) {
    // If no message is ready, the constraints form a cycle, and the earliest arrival breaks it.
    const index = Math.max(0, remaining.findIndex(isReady));
    // Most messages are in order already, and `shift` is much cheaper than `splice`.
    ordered.add(index === 0 ? remaining.shift()! : remaining.splice(index, 1)[0]!);
  }
  return [...ordered];
}
