import type { ConnectionOptions } from 'nats';

export const DEFAULT_SUBJECT = 'aif.sidecar';

export function isNatsUrl(url: string): boolean {
  return URL.canParse(url) && /^(nats|tls):$/.test(new URL(url).protocol) && new URL(url).host !== '';
}

/** The client library takes no credentials from a URL, as in `nats://user:password@host` or `nats://token@host`. */
export function natsOptions(url: string): ConnectionOptions & { servers: string } {
  const { protocol, host, username, password } = new URL(url);
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  const credentials = pass ? { user, pass } : user ? { token: user } : {};
  return { servers: `${protocol}//${host}`, ...credentials, ...(protocol === 'tls:' && { tls: {} }) };
}
