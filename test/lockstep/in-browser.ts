import { listen } from '../../aif/platform/http/listen.js';
import { packagePath } from '../../aif/platform/paths.js';
import { createPageServer } from '../../spg/server/gateway/page-server.js';

const TABLE = '/test/lockstep/table.js';

/** The summary of a `Table` that runs in a page, on the modules that the gateway serves. */
export async function playInBrowser(browser, settings) {
  const site = createPageServer({ host: '127.0.0.1', matchInfo: { setting: 'lockstep' } });
  const page = await browser.newPage();
  try {
    await page.route(`**${TABLE}`, (route) => route.fulfill({ path: packagePath(`.${TABLE}`) }));
    await page.goto(`http://${await listen(site, '127.0.0.1', 0)}/match.json`);
    await page.evaluate(`import('${TABLE}').then(({ Table }) => void (window.Table = Table))`);
    return await page.evaluate((given) => new window.Table(given).finish(), settings);
  } finally {
    await page.close();
    site.close().closeAllConnections();
  }
}
