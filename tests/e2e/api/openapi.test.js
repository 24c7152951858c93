// The description itself. The harness holds every other test's replies to it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { Validator } from '@seriousme/openapi-schema-validator';

import { checkReply, description, operations, validatorAt } from '../../lib/openapi.js';
import { root, startService } from '../../lib/harness.js';

const source = (file) => fs.readFileSync(path.join(root, 'src', file), 'utf8');

/** Every object within `json`, with its pointer. */
function* walk(json, pointer = '#') {
  yield [json, pointer];
  for (const [key, value] of Object.entries(json)) {
    if (value && typeof value === 'object') yield* walk(value, `${pointer}/${key.replaceAll('/', '~1')}`);
  }
}

test('it is valid OpenAPI 3.1, and its schemas compile and are closed', async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(structuredClone(description)), { valid: true });
  assert.equal(validator.version, '3.1');
  for (const [json, pointer] of walk(description)) {
    if (/\/schema$|\/schemas\/\w+$/.test(pointer)) assert.ok(validatorAt(pointer), pointer);
    if (json.properties) assert.equal(json.additionalProperties, false, pointer);
  }
  const ids = operations.map((each) => description.paths[each.path][each.method.toLowerCase()].operationId);
  assert.equal(new Set(ids.filter(Boolean)).size, operations.length);
});

test('it has the routes of the route table, and the fields of a request', () => {
  const table = [...source('service/api/routes.c').matchAll(/{ "([A-Z]+)", "(\/[^"]*)",/g)].map((row) => `${row[1]} ${row[2]}`);
  const described = operations.map((each) => `${each.method} ${each.path.replace('{path}', '**').replace(/{\w+}/g, '*')}`);
  assert.deepEqual(described.sort(), table.sort());
  const fields = [...source('core/job/request_json.c').matchAll(/{ "(\w+)", \w+, offsetof/g)].map((row) => row[1]);
  assert.deepEqual(Object.keys(description.components.schemas.Request.properties).sort(), fields.sort());
});

test('the service', async (t) => {
  const service = await startService(t);

  await t.test('serves it, for its own version', async () => {
    assert.deepEqual((await service.call('GET', '/openapi.json', undefined, { token: null })).json, description);
    assert.equal((await service.call('GET', '/healthz')).json.version, description.info.version);
  });

  await t.test('asks for a token wherever it says', async () => {
    for (const { method, path } of operations) {
      if (description.paths[path][method.toLowerCase()].security) continue;
      const reply = await service.fetch(path.replace(/{\w+}/g, 'x'), { method, token: null });
      assert.equal(reply.status, 401, `${method} ${path}`);
    }
  });

  await t.test('would be caught departing from it', async () => {
    const run = await service.run({ command: 'true' });
    const check = async (route, body, type = 'application/json', status = 200) =>
      (await checkReply('GET', route, new Response(body, { status, headers: { 'content-type': type } }))).text();
    const changed = (change) => check('/v1/runs/x', JSON.stringify({ ...run, ...change }));
    await changed({});
    await assert.rejects(changed({ extra: 1 }), /additional properties/);
    await assert.rejects(changed({ ending: undefined }), /required property 'ending'/);
    await assert.rejects(changed({ steps: [{ ...run.steps[0], ending: 'fine' }] }), /steps\/0\/ending/);
    await assert.rejects(check('/v1/runs/x', '', 'text/html'), /no text\/html/);
    await assert.rejects(check('/v1/runs/x', '{}', 'application/json', 201), /no 201/);
    await assert.rejects(check('/v2', '{}'), /no 200/);
    await assert.rejects(check('/v1/runs/x/events', 'id: 1\nevent: gap\ndata: {}\n\n', 'text/event-stream'), /departs/);
  });
});
