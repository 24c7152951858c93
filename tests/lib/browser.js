// Headless Chromium, which can reach nothing but loopback.
import { chromium } from 'playwright-core';

import { defer, tempDir, which } from './harness.js';

const OFFLINE = [
  '--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync',
  '--no-proxy-server', '--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export async function startBrowser(t) {
  const browser = await chromium.launch({ executablePath: which('chromium', process.env.PATH), args: OFFLINE, env: { HOME: tempDir(t) } });
  defer(t, () => browser.close());
  return browser;
}

/** Signs in to the service's page, by keyboard. */
export async function signIn(page, service, token = service.token) {
  await page.goto(service.url);
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Runs', exact: true }).waitFor();
}
