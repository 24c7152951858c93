// GitHub's own description of its REST API: finds operations, and validates both directions.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

import Ajv from 'ajv';
import addFormats from 'ajv-formats';

import { cached } from './cache.js';
import { invalid, Refusal } from './reply.js';

const GENERATED = new URL('../../node_modules/@octokit/openapi/generated/', import.meta.url);
const loaded = new Map();

function correct(document) {
  // An outdated review comment has nulls, whatever the description says.
  const { properties } = document.components.schemas['pull-request-review-comment'];
  for (const name of ['line', 'position']) properties[name].nullable = true;
  // Octokit adds this second spelling of compare/{basehead}.
  delete document.paths['/repos/{owner}/{repo}/compare/{base}...{head}'];
  return document;
}

// Most of the document is prose, examples and webhooks, which take time to parse and memory to hold.
function trimmed(name) {
  const { paths, components } = JSON.parse(readFileSync(new URL(`${name}.json`, GENERATED), 'utf8'));
  const { parameters, responses, schemas } = components;
  const used = Object.fromEntries(Object.entries(schemas).filter(([key]) => !/^webhooks?[-_]/.test(key) || key.startsWith('webhook-config')));
  const isProse = (key, value) => ['description', 'summary', 'title'].includes(key) && typeof value === 'string';
  const isUnused = (key) => ['examples', 'externalDocs', 'x-github'].includes(key);
  const document = { paths, components: { parameters, responses, schemas: used } };
  return JSON.stringify(document, (key, value) => (isProse(key, value) || isUnused(key) ? undefined : value));
}

// Compiled validators are shared by every simulator in the process.
export function loadDescription(name) {
  if (!loaded.has(name)) {
    const recipe = createHash('sha1').update(String(trimmed)).digest('hex');
    const document = JSON.parse(cached(`${name}-${recipe}.json`, () => trimmed(name)));
    loaded.set(name, new Description(correct(document)));
  }
  return loaded.get(name);
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

// Parameters arrive as text. Whatever does not convert is left for the schema to refuse.
function convert(text, schema) {
  const types = [schema, ...(schema.oneOf ?? [])].map(({ type }) => type);
  if (types.includes('integer') && /^-?\d+$/.test(text)) return Number(text);
  if (types.includes('boolean') && /^(true|false)$/.test(text)) return text === 'true';
  return text;
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Refusal(400, 'Bad Request', { violation: true });
  }
}

class Description {
  #document;
  #operations;
  #validators = new Map();
  #registered = new Set();
  #ajv = new Ajv({
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });

  constructor(document) {
    addFormats(this.#ajv);
    // An App's address has "[bot]" in it, whatever the description says.
    this.#ajv.addFormat('email', /^[^@\s]+@[^@\s]+$/);
    this.#document = document;
    this.#operations = Object.entries(document.paths)
      .flatMap(([path, methods]) =>
        Object.entries(methods).map(([method, entry]) => this.#operation(method, path, entry)),
      )
      // A ref may hold slashes, so commits/{ref}/check-runs must be tried before commits/{ref}.
      .sort((a, b) => b.literalLength - a.literalLength);
  }

  #resolve(node) {
    if (!node?.$ref) return node;
    return node.$ref
      .split('/')
      .slice(1)
      .reduce((parent, key) => parent[key], this.#document);
  }

  #operation(method, path, entry) {
    const parameters = (entry.parameters ?? []).map((parameter) => this.#resolve(parameter));
    const inPath = [];
    const pattern = path.replace(/\{(.+?)\}/g, (_, name) => {
      inPath.push(parameters.find((p) => p.in === 'path' && p.name === name));
      return inPath.at(-1)?.['x-multi-segment'] ? '(.*)' : '([^/]+)';
    });
    return {
      id: entry.operationId,
      method: method.toUpperCase(),
      literals: path.split(/\{.+?\}/),
      pattern: new RegExp(`^${pattern}$`),
      literalLength: path.replace(/\{.+?\}/g, '').length,
      inPath,
      inQuery: parameters.filter((parameter) => parameter.in === 'query'),
      bodySchema: this.#resolve(entry.requestBody?.content['application/json']?.schema),
      responses: entry.responses,
    };
  }

  // OpenAPI 3.0 says `nullable` where JSON Schema has a null type. Referenced schemas are handed
  // to ajv as they are met: giving it the whole document would take seconds.
  #toJsonSchema = (node) => {
    if (node.$ref) {
      const name = node.$ref.split('/').pop();
      if (!this.#registered.has(name)) {
        this.#registered.add(name);
        this.#ajv.addSchema(this.#toJsonSchema(this.#resolve(node)), name);
      }
      return { $ref: name };
    }
    const { nullable, example, examples, ...schema } = node;
    if (schema.properties) schema.properties = mapValues(schema.properties, this.#toJsonSchema);
    for (const key of ['items', 'additionalProperties']) {
      if (typeof schema[key] === 'object') schema[key] = this.#toJsonSchema(schema[key]);
    }
    for (const key of ['oneOf', 'anyOf', 'allOf']) {
      if (schema[key]) schema[key] = schema[key].map(this.#toJsonSchema);
    }
    return nullable ? { if: { type: 'null' }, else: schema } : schema;
  };

  // Returns what is wrong with `value`, or null.
  #problem(schema, value, name) {
    if (!this.#validators.has(schema)) {
      this.#validators.set(schema, this.#ajv.compile(this.#toJsonSchema(schema)));
    }
    const validate = this.#validators.get(schema);
    return validate(value) ? null : this.#ajv.errorsText(validate.errors, { dataVar: name });
  }

  #replySchema(operation, status) {
    return this.#resolve(operation.responses[status])?.content?.['application/json']?.schema;
  }

  // Moves the cost of compiling out of the first request, for benchmarks.
  precompile(operationIds) {
    for (const operation of this.#operations.filter(({ id }) => operationIds.includes(id))) {
      const replies = [200, 201].map((status) => this.#replySchema(operation, status));
      for (const schema of [operation.bodySchema, ...replies]) {
        if (schema) this.#problem(schema, null);
      }
    }
  }

  find(method, path) {
    // A pattern is compiled when it is first tried, so most are ruled out before that.
    const fits = ({ literals, pattern }) => literals.every((text) => path.includes(text)) && pattern.test(path);
    return this.#operations.find((each) => each.method === method && fits(each));
  }

  problemWith(schemaName, value) {
    const schema = this.#document.components.schemas[schemaName];
    const unknown = Object.keys(value).find((name) => !(name in schema.properties));
    return unknown ? `'${unknown}' is unknown` : this.#problem(schema, value, schemaName);
  }

  requiredProperties(schemaName) {
    return this.#document.components.schemas[schemaName].required;
  }

  readPath(operation, path) {
    const texts = operation.pattern.exec(path).slice(1);
    const entries = operation.inPath.map(({ name, schema }, index) => {
      const value = convert(decode(texts[index]), schema);
      if (this.#problem(schema, value)) throw new Refusal(404, 'Not Found', { violation: true });
      return [name, value];
    });
    return Object.fromEntries(entries);
  }

  readQuery(operation, query) {
    const values = {};
    for (const { name, schema } of operation.inQuery.filter((each) => each.name in query)) {
      values[name] = convert(query[name], schema);
      // `created` is described as a date-time, but takes the search syntax for ranges.
      const problem = name !== 'created' && this.#problem(schema, values[name], name);
      if (problem) throw invalid(problem);
    }
    return values;
  }

  checkBody(operation, body) {
    const problem = operation.bodySchema && this.#problem(operation.bodySchema, body, 'body');
    if (problem) throw invalid(problem);
  }

  // GitHub ignores these, which is how a misspelt filter comes to match everything.
  undeclaredNames(operation, query, body) {
    const inQuery = (name) => operation.inQuery.some((parameter) => parameter.name === name);
    const inBody = (name) => name in (operation.bodySchema?.properties ?? {});
    return [
      ...Object.keys(query).filter((name) => !inQuery(name)),
      ...Object.keys(body).filter((name) => !inBody(name)),
    ];
  }

  replyProblem(operation, { status, json }) {
    if (!(status in operation.responses)) return `status ${status} is not described`;
    const schema = this.#replySchema(operation, status);
    if (!schema || json === undefined) return null;
    return this.#problem(schema, JSON.parse(JSON.stringify(json)), 'reply');
  }
}
