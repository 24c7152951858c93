// Holds the service's replies to its OpenAPI description.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { inspect } from 'node:util';

export const description = JSON.parse(fs.readFileSync(new URL('../../src/service/api/openapi.json', import.meta.url)));

const METHODS = ['get', 'put', 'post', 'delete', 'patch'];
const PROBLEM = '#/components/responses/Problem';
const escape = (key) => key.replaceAll('/', '~1');
const at = (pointer) => pointer.split('/').slice(1).reduce((json, key) => json?.[key.replaceAll('~1', '/')], description);
const follow = (pointer) => at(pointer)?.$ref ?? pointer;

/** A `{path}` stands for the rest of the path, and any other parameter for one part of it. */
export const operations = Object.entries(description.paths).flatMap(([path, item]) =>
  METHODS.filter((method) => item[method]).map((method) => ({
    method: method.toUpperCase(),
    path,
    pattern: new RegExp(`^${path.replaceAll('.', '\\.').replace('{path}', '.*').replace(/{\w+}/g, '[^/]+')}$`),
    pointer: `#/paths/${escape(path)}/${method}`,
  })));

let ajv;

/** Compiles on first use, so that a test pays only for the schemas that it meets. */
export function validatorAt(pointer) {
  if (!ajv) {
    const require = createRequire(import.meta.url);
    const Ajv = require('ajv/dist/2020');
    ajv = new Ajv({ allowUnionTypes: true, meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
    require('ajv-formats')(ajv, ['date-time', 'uri']);
    ajv.addVocabulary(Object.keys(description)).addSchema(description, 'api');
  }
  return ajv.getSchema(`api#${encodeURI(pointer.slice(1))}`);
}

export function assertConforms(value, pointer, what) {
  const validate = validatorAt(pointer);
  if (validate(value)) return;
  const faults = validate.errors.map((each) => `${each.instancePath} ${each.message} ${JSON.stringify(each.params)}`);
  assert.fail(`${what} departs from src/service/api/openapi.json: ${faults.join('; ')}\n${inspect(value, { maxStringLength: 200 })}`);
}

/** The fields of one server-sent event, with its data parsed; undefined for a comment. */
export function parseEvent(block) {
  const lines = block.split('\n').filter((line) => !line.startsWith(':'));
  const fields = Object.fromEntries(lines.map((line) => line.split(/: (.*)/s, 2)));
  return lines.length ? { ...fields, data: JSON.parse(fields.data) } : undefined;
}

function checkingEvents(pointer, what) {
  const decoder = new TextDecoder();
  let pending = '';
  return new TransformStream({
    transform(chunk, controller) {
      const blocks = (pending + decoder.decode(chunk, { stream: true })).split('\n\n');
      pending = blocks.pop();
      for (const event of blocks.map(parseEvent).filter(Boolean)) assertConforms(event, `${pointer}/items`, what);
      controller.enqueue(chunk);
    },
  });
}

/** Where the description has this reply. A route that it lacks can only be refused. */
function findResponse(method, path, status) {
  const operation = operations.find((each) => each.method === method && each.pattern.test(path));
  const listed = operation && `${operation.pointer}/responses/${status}`;
  if (listed && at(listed)) return follow(listed);
  assert.ok(operation ? status >= 400 : [400, 401, 403, 404, 405].includes(status),
    `src/service/api/openapi.json has no ${status} for ${method} ${path}`);
  return PROBLEM;
}

/** Checks a reply's status, type and body, and returns one that can still be read. Events are checked as they are. */
export async function checkReply(method, path, reply) {
  const what = `the ${reply.status} to ${method} ${path}`;
  const response = findResponse(method === 'HEAD' ? 'GET' : method, path, reply.status);
  const { content } = at(response);
  if (!content) {
    assert.equal(await reply.text(), '', `${what} should have no body`);
    return new Response(null, reply);
  }
  const type = reply.headers.get('content-type')?.split(';')[0];
  assert.ok(content[type], `src/service/api/openapi.json has no ${type} for ${what}`);
  if ([429, 503].includes(reply.status)) assert.match(reply.headers.get('retry-after') ?? '', /^\d+$/, what);
  const schema = `${response}/content/${escape(type)}/schema`;
  if (method === 'HEAD' || !content[type].schema) return reply;
  if (type === 'text/event-stream') return new Response(reply.body.pipeThrough(checkingEvents(schema, what)), reply);
  // Not reply.clone(): Debian 13's Node cancels the reply's body when it collects the clone.
  const bytes = await reply.arrayBuffer();
  const text = new TextDecoder().decode(bytes);
  assertConforms(type.endsWith('json') ? JSON.parse(text) : text, schema, what);
  return new Response(bytes, reply);
}

/** What the service has accepted, the description must allow. */
export function checkAccepted(method, path, body) {
  const operation = operations.find((each) => each.method === method && each.pattern.test(path));
  const schema = `${operation.pointer}/requestBody/content/application~1json/schema`;
  if (at(schema)) assertConforms(body, schema, `the accepted ${method} ${path}`);
}
