// Reads a workflow file with GitHub's own parser.
//
// The package's entry point imports its schema as a JSON module in a way that Node refuses, so
// the parser is assembled here from its parts. That also lets `cache-mode` be added to the schema.
import { readFileSync } from 'node:fs';

import { convertOn } from '@actions/workflow-parser/model/converter/events';
import { handleTemplateTokenErrors } from '@actions/workflow-parser/model/converter/handle-errors';
import { convertJobs } from '@actions/workflow-parser/model/converter/jobs';
import { JSONObjectReader } from '@actions/workflow-parser/templates/json-object-reader';
import { TemplateSchema } from '@actions/workflow-parser/templates/schema/index';
import {
  TemplateContext,
  TemplateValidationErrors,
} from '@actions/workflow-parser/templates/template-context';
import { readTemplate } from '@actions/workflow-parser/templates/template-reader';
import * as is from '@actions/workflow-parser/templates/tokens/type-guards';
import { NoOperationTraceWriter } from '@actions/workflow-parser/templates/trace-writer';
import { WORKFLOW_ROOT } from '@actions/workflow-parser/workflows/workflow-constants';
import { YamlObjectReader } from '@actions/workflow-parser/workflows/yaml-object-reader';

import { Expression } from './expressions.js';

const MAX_FILE_BYTES = 500 * 1024;
const SCHEMA_FILE = new URL(
  '../../../node_modules/@actions/workflow-parser/dist/workflow-v1.0.min.json',
  import.meta.url,
);
const schemas = new Map();

// For tools that are older than the key: act, actionlint and zizmor.
export const stripCacheMode = (text) => text.replace(/^ *cache-mode: .*\n/gm, '');

function loadSchema(withCacheMode) {
  if (!schemas.has(withCacheMode)) {
    const json = JSON.parse(readFileSync(SCHEMA_FILE, 'utf8'));
    if (withCacheMode) {
      const { definitions } = json;
      const values = ['none', 'read', 'write', 'write-only'];
      definitions['cache-mode'] = { 'allowed-values': values };
      for (const parent of [WORKFLOW_ROOT, 'job-factory']) {
        definitions[parent].mapping.properties['cache-mode'] = 'cache-mode';
      }
    }
    const reader = new JSONObjectReader(undefined, JSON.stringify(json));
    schemas.set(withCacheMode, TemplateSchema.load(reader));
  }
  return schemas.get(withCacheMode);
}

function toPlain(token) {
  if (is.isBasicExpression(token)) return new Expression(token.expression);
  if (is.isSequence(token)) return [...token].map(toPlain);
  if (!is.isMapping(token)) return token.value ?? null;
  return Object.fromEntries([...token].map(({ key, value }) => [`${key}`, toPlain(value)]));
}

// `on` may be one event, a list of them, or a mapping to their filters.
function normalizeEvents(on) {
  const isMapping = on.constructor === Object;
  const entries = isMapping ? Object.entries(on) : [on].flat().map((event) => [event]);
  return Object.fromEntries(entries.map(([event, filters]) => [event, filters ?? {}]));
}

// Returns { text, errors, spec }, where `spec` is the file as plain data if there are no errors.
export function parseWorkflow(path, text, { ghes }) {
  if (Buffer.byteLength(text) > MAX_FILE_BYTES) return { text, errors: [`${path} is too large`] };

  const trace = new NoOperationTraceWriter();
  const context = new TemplateContext(new TemplateValidationErrors(), loadSchema(!ghes), trace);
  const fileId = context.getFileId(path);
  const reader = new YamlObjectReader(fileId, text);
  if (reader.errors.length > 0)
    return { text, errors: reader.errors.map(({ message }) => message) };

  const root = readTemplate(context, WORKFLOW_ROOT, reader, fileId);
  if (context.errors.count === 0) {
    // These are run for what they find wrong: bad conditions, step ids, `needs` and the like.
    handleTemplateTokenErrors(root, context, null, () => convertOn(context, root.find('on')));
    handleTemplateTokenErrors(root, context, null, () => convertJobs(context, root.find('jobs')));
  }
  const errors = context.errors.getErrors().map(({ message }) => message);
  if (errors.length > 0) return { text, errors };

  const spec = toPlain(root);
  return { text, errors, spec: { ...spec, on: normalizeEvents(spec.on) } };
}
