import { listen } from '../../../aif/platform/http/listen.js';
import { packagePath } from '../../../aif/platform/paths.js';
import { createPageServer } from '../../../spg/server/gateway/page-server.js';

const MODULE = '/test/sync/lockstep/in-memory-match.js';

/** The summary of an `InMemoryMatch` that runs in a page, on the modules that the gateway serves. */
export async function playInBrowser(browser, settings) {
  const server = createPageServer({ host: '127.0.0.1', matchInfo: { setting: 'lockstep' } });
  const page = await browser.newPage();
  try {
    await page.route(`**${MODULE}`, (route) => route.fulfill({ path: packagePath(`.${MODULE}`) }));
    await page.goto(`http://${await listen(server, '127.0.0.1', 0)}/match.json`);
    await page.evaluate(
      `import('${MODULE}').then(({ InMemoryMatch }) => void (window.InMemoryMatch = InMemoryMatch))`,
    );
    return await page.evaluate((given) => new window.InMemoryMatch(given).finish(), settings);
  } finally {
    await page.close();
    server.close().closeAllConnections();
  }
}
