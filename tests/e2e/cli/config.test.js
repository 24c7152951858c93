// Both YAML files: their schemas, `ranproof config`, and the ways in which people save them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import Ajv from 'ajv/dist/2020.js';

import { assertHas, build, cli, defer, isRoot, root, start, startService, SYSTEM_PATH, tempDir } from '../../lib/harness.js';
import { nextCheck, quick, startPulls } from '../../lib/pull-requests.js';

const KINDS = {
  repository: { file: 'ranproof.schema.json', base: { tasks: { t: { run: 'a' } } } },
  operator: { file: 'config.schema.json', base: { tasks: { t: { run: 'a' } }, plugins: { p: { command: 'a' } } } },
};

/** Each is tried as the value of every key. */
const SAMPLES = [
  null, true, 'No', 0, 5, '5', -1.5, 1.5, 70000, 536870912, '', 'abc', 'a b', '10m', '1h 30 min', '0s', '512MiB', '1K',
  '/opt/x', '../x', 'src/**', 'https://a.example', 'https://a.example/b', '127.0.0.1:80', '*', '*.a.example:443',
  'unix:///s', 'error', 'commit', 'x[bot]', [], ['abc'], ['/a', '/b'], [['a']], {}, { node: 24 }, { A_B: 'c' }, { '1 a': [] },
];

async function show(t, kind, text, env) {
  const cwd = tempDir(t, { f: text });
  return cli(t, ['config', 'show', '--as', kind, 'f'], { cwd, env });
}

/** The path and value of every setting in what the parser shows. */
function settingsOf(value, prefix = []) {
  const entries = value?.constructor === Object ? Object.entries(value) : [];
  return entries.length ? entries.flatMap(([key, each]) => settingsOf(each, [...prefix, key])) : [[prefix, value]];
}

/** The same for a schema, whose defaults are the values. */
function describedIn(schema) {
  const named = { tasks: ['t', schema.$defs.task], plugins: ['p', schema.$defs.plugin] };
  const walk = (node, prefix) => {
    if (prefix.length === 1 && named[prefix[0]]) return walk(named[prefix[0]][1], [...prefix, named[prefix[0]][0]]);
    if (!node.properties) return [[prefix.join('.'), node]];
    return Object.entries(node.properties).flatMap(([key, each]) => walk(each, [...prefix, key]));
  };
  return new Map(walk(schema, []));
}

function withValue(base, [key, ...rest], value) {
  return { ...base, [key]: rest.length ? withValue(base?.[key], rest, value) : value };
}

for (const [kind, { file, base }] of Object.entries(KINDS)) {
  test(`config/${file} keeps in step with the parser`, async (t) => {
    const schema = JSON.parse(fs.readFileSync(path.join(root, 'config', file), 'utf8'));
    const validate = new Ajv({ allowUnionTypes: true, inlineRefs: false, keywords: ['patternErrorMessage'] }).compile(schema);
    const shown = JSON.parse((await show(t, kind, JSON.stringify(base))).stdout);
    const settings = settingsOf(shown);

    await t.test('in its keys and defaults', () => {
      const described = describedIn(schema);
      const parsed = settings.map(([keys]) => keys.join('.'));
      assert.deepEqual({
        missingFromSchema: parsed.filter((key) => !described.has(key)),
        unknownToParser: [...described.keys()].filter((key) => !parsed.includes(key)),
      }, { missingFromSchema: [], unknownToParser: [] });
      for (const [keys, value] of settings) {
        const node = described.get(keys.join('.'));
        assert.ok(node.description, keys.join('.'));
        if ('default' in node) assert.deepEqual(node.default, value, keys.join('.'));
      }
      assert.ok(validate(shown), JSON.stringify(validate.errors));
    });

    await t.test('in what it accepts', async () => {
      const groups = new Set(settings.map(([keys]) => [...keys.slice(0, -1), 'unknown'].join('.')));
      const cases = [
        ...settings.flatMap(([keys]) => SAMPLES.map((value) => [keys, value])),
        ...[...groups].map((keys) => [keys.split('.'), 'a']),
      ].map(([keys, value]) => ({ name: `${keys.join('.')}: ${JSON.stringify(value)}`, json: withValue(base, keys, value) }));
      const cwd = tempDir(t);
      cases.forEach(({ json }, i) => fs.writeFileSync(path.join(cwd, `${i}`), JSON.stringify(json)));
      const { stdout } = await cli(t, ['config', 'check', '--as', kind, ...Object.keys(cases)], { cwd });
      const lines = stdout.split('\n').filter((line) => /^(ok|FAIL) /.test(line));
      assert.equal(lines.length, cases.length);
      // A schema judges each value alone: not whether a task exists, or another key is set.
      const accepted = (line) => /^ok |there is no task|go together|needs a .public_url/.test(line);
      const disputed = cases.flatMap(({ name, json }, i) => (validate(json) === accepted(lines[i]) ? [] : `${name} (${lines[i]})`));
      assert.deepEqual(disputed, []);
    });
  });
}

const TASKS = 'tasks:\n  test:\n    run: npm test\n    timeout: 10m\n    memory: 512M\n    port: 3000\n    allow_hosts: ["*"]\n';
const CLEAN = {
  repository: `${TASKS}checkout:\n  lfs: true\n`,
  operator: `${TASKS}sandbox:\n  allow_rlimits: true\n`,
};

const HARMLESS = {
  'CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'CR': (text) => text.replaceAll('\n', '\r'),
  'a byte order mark': (text) => `\ufeff${text}`,
  'UTF-16, as PowerShell writes': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'no last newline': (text) => text.trimEnd(),
  'trailing spaces and comments': (text) => `---\n${text.replaceAll('\n', '  # it\u2019s\u00a0so \n')}`,
  'tabs after colons': (text) => text.replaceAll(': ', ':\t'),
  'quoted numbers': (text) => text.replace('3000', '"3000"').replace('true', "'True'"),
  'other units': (text) => text.replace('10m', '600s').replace('512M', '512 MiB'),
};

const HARMFUL = [
  [(text) => text.replace('    run', '\trun'), /^f:3: .*indent with spaces/],
  [(text) => `\`\`\`yaml\n${text}\`\`\`\n`, /^f:1: .*remove any ``` lines/],
  [(text) => text.replace('run: ', 'run:\u00a0'), /line 3 has a no-break space/],
  [(text) => text.replace('  test', '\u00a0\u00a0test'), /^f:2: .*line 2 has a no-break space/],
  [(text) => text.replace('npm ', 'npm\u00a0'), /^f:2: the command of 'tasks.test' has a no-break space/],
  [(text) => text.replace('"*"', '\u201c*\u201d'), /^f:7: .*line 7 has a curly quote/],
  [(text) => text.replace('npm test', '@npm test'), /^f:3: .*quote a value that starts with @/],
  [(text) => text.replace('test:', 'test: &a').replace('"*"]', '"*"]\n  b: {<<: *a}'), /^f:8: '<<' is not supported/],
];

for (const [kind, clean] of Object.entries(CLEAN)) {
  test(`however the ${kind}'s file was saved, it means the same or says why not`, async (t) => {
    const { stdout } = await show(t, kind, clean);
    assertHas(JSON.parse(stdout).tasks.test, { run: 'npm test', timeout: '10m', memory: '512MiB', port: 3000 });
    for (const [name, change] of Object.entries({ ...HARMLESS, 'as shown': () => stdout })) {
      assertHas(await show(t, kind, change(clean)), { stdout }, `${name}: `);
    }
    for (const [change, message] of HARMFUL) {
      assert.match((await show(t, kind, change(clean))).stderr.replace('ranproof: ', ''), message);
    }
  });
}

test("an operator's slips are not misread", async (t) => {
  const HOME = tempDir(t);
  assertHas(JSON.parse((await show(t, 'operator', 'data_dir: ~/data', { HOME })).stdout), { data_dir: `${HOME}/data` });
  assertHas(await show(t, 'operator', 'limits:\n  memory: 512'), { stderr: /f:2: .* 1M or more/ });
  assertHas(await show(t, 'operator', 'listen: http://localhost:80'), { stderr: /f:1: .* not HOST:PORT/ });
});

test('config check finds both files, as .yaml too', async (t) => {
  const HOME = tempDir(t, { '.config/ranproof/config.yaml': 'github: {app_id: 1, private_key_file: /none.pem}' });
  const check = (files, ...args) => cli(t, ['config', 'check', ...args], { cwd: tempDir(t, files), env: { HOME } });
  assertHas(await check({ '.github/ranproof.yaml': TASKS }), {
    status: 0,
    stdout: /^ok .*config.yaml\nnote .*private_key_file: cannot read '\/none.pem'.*\nok +.github\/ranproof.yaml\n$/,
  });
  assertHas(await check({ '.github/ranproof.yaml': '', '.github/ranproof.yml': 'task: {}' }), {
    status: 1,
    stdout: /ranproof.yaml is ignored.*\nFAIL +.github\/ranproof.yml:1: .*did you mean 'tasks'/,
  });
  assertHas(await check({}, '--dir', '.'), { status: 1, stdout: /ranproof init/ });
  assertHas(await check({ 'ranproof.yml': CLEAN.repository }, 'ranproof.yml', path.join(root, 'config/config.yml')), { status: 0 });
  assertHas(await check({}, 'missing.yml'), { status: 1, stdout: /^FAIL .*missing.yml/ });
});

test('a data directory that cannot be written says so, even if its files can be', async (t) => {
  const home = tempDir(t, { 'data/ranproof.db': '', 'data/engine.lock': '' });
  const data = path.join(home, 'data');
  for (const name of fs.readdirSync(data)) fs.chmodSync(path.join(data, name), 0o666);
  fs.chmodSync(data, 0o555);
  defer(t, () => fs.chmodSync(data, 0o755));
  // Root writes anywhere, so it goes without the capability for that.
  const ranproof = [...isRoot ? ['setpriv', '--bounding-set=-dac_override'] : [], path.join(build, 'ranproof')];
  for (const args of [['serve'], ['token', 'list']]) {
    const env = { PATH: SYSTEM_PATH, HOME: home, RANPROOF_DATA_DIR: data, RANPROOF_LISTEN: '127.0.0.1:0' };
    const result = await start('env', [...ranproof, ...args], { env, timeout: 60_000 }).done;
    assertHas(result, { status: 125, stderr: /cannot write in .*Permission denied; set 'data_dir'/ });
  }
});

test('the App reads ranproof.yaml', async (t) => {
  const { repo } = await startPulls(t, quick);
  repo.commit({ '.github/ranproof.yml': null, '.github/ranproof.yaml': '\ufefftasks:\r\n  test: exit 3\r\npull_request: test\r\n' });
  const pull = repo.openPull({ user: 'writer', files: { 'a.txt': 'two\n' } });
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'failure' });
});

test("a task in RANPROOF_TASKS wins over the file's of that name", async (t) => {
  const service = await startService(t, { tasks: { both: 'echo file', other: 'echo other' } });
  await service.restart('SIGTERM', { RANPROOF_TASKS: '{both: echo variable}' });
  assertHas(await service.finish(await service.submit({ tasks: ['both'] })), { stdout: 'variable\n' });
  assertHas(await service.finish(await service.submit({ tasks: ['other'] })), { stdout: 'other\n' });
});
