import { chromium } from 'playwright-core';
import { findChromium } from '../../scripts/fetch-chromium.js';

const executablePath = findChromium();

export const describeWithBrowser = (name, body) =>
  executablePath
    ? describe(name, body)
    : describe.skip(`${name} (skipped: there is no Chromium; install one, or name it in AIF_CHROMIUM)`, body);

export const launchBrowser = () => chromium.launch({ executablePath });
