// A real development server in a sandbox, seen through its preview by a real browser.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { needsInSandbox, needsProgram, root, startService } from '../../lib/harness.js';
import { startPreview, untilListening } from '../../lib/preview.js';
import { startBrowser } from '../../lib/browser.js';

const skip = needsProgram('chromium').skip || needsInSandbox('node').skip;
const script = (text) => `document.querySelector('h1').textContent = '${text}';`;

test('an edit through the workspace API reloads a page from Vite', { skip }, async (t) => {
  const modules = path.join(root, 'tests/node_modules');
  const service = await startService(t, { sandbox: { toolchains: [modules] } });
  const { url, workspace } = await startPreview(t, service, `node ${modules}/vite/bin/vite.js --port 3000`, {
    'index.html': '<!doctype html><h1></h1><script type="module" src="/main.js"></script>',
    'main.js': script('before'),
  });
  const page = await (await startBrowser(t)).newPage();
  await untilListening(url);

  const connected = page.waitForEvent('console', (message) => message.text() === '[vite] connected.');
  await Promise.all([connected, page.goto(url)]);
  assert.equal(await page.textContent('h1'), 'before');

  await Promise.all([page.waitForEvent('load'), workspace.put('main.js', script('after'))]);
  assert.equal(await page.textContent('h1'), 'after');
});
