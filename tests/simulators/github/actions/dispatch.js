// workflow_dispatch: checks the ref and the inputs against the workflow, then starts a run.
import { buildPayload } from '../payloads.js';
import { invalid, Refusal } from '../reply.js';
import { Run } from './run.js';

const MAX_INPUT_CHARACTERS = 65_535;

// The description limits how many there may be.
function checkSize(given) {
  if (Object.values(given).some((value) => typeof value === 'object')) {
    throw invalid('inputs must be strings, numbers or booleans');
  }
  if (JSON.stringify(given).length > MAX_INPUT_CHARACTERS) {
    throw new Refusal(422, 'inputs are too large.');
  }
}

function readInput(name, { required, type, options, default: fallback }, given) {
  const text = String(given ?? fallback ?? '');
  if (required && text === '') throw new Refusal(422, `Required input '${name}' not provided`);
  const allowed = type === 'boolean' ? ['true', 'false'] : options;
  if (given !== undefined && allowed && !allowed.map(String).includes(text)) {
    throw new Refusal(
      422,
      `Provided value '${text}' for input '${name}' not in the list of allowed values`,
    );
  }
  return type === 'boolean' ? text === 'true' : text;
}

function readInputs(declared, given) {
  const unexpected = Object.keys(given).filter((name) => !(name in declared));
  if (unexpected.length > 0) {
    throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  }
  return Object.fromEntries(
    Object.entries(declared).map(([name, input]) => [
      name,
      readInput(name, input ?? {}, given[name]),
    ]),
  );
}

export function dispatch(repo, workflow, { ref: name, inputs: given = {} }, actor) {
  checkSize(given);
  if (!repo.actions.enabled)
    throw new Refusal(422, 'Actions has been disabled for this repository.');
  if (workflow.state !== 'active') {
    throw new Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow");
  }
  // A branch or a tag, never a SHA.
  const ref = [`refs/heads/${name}`, `refs/tags/${name}`, name].find((r) => repo.git.refs.has(r));
  if (!ref || ref.startsWith('refs/pull/')) throw new Refusal(422, `No ref found for: ${name}`);

  const commit = repo.git.resolve(ref);
  const file = repo.actions.read(workflow, commit);
  if (!file || (file.spec && !file.spec.on.workflow_dispatch)) {
    throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
  }
  // An invalid workflow is accepted here, and fails as a run.
  const inputs = file.spec ? readInputs(file.spec.on.workflow_dispatch.inputs ?? {}, given) : {};

  const event = 'workflow_dispatch';
  const payload = buildPayload(repo.gh, event, { ref, workflow: workflow.path }, repo, actor);
  payload.inputs = Object.fromEntries(
    Object.entries(inputs).map(([key, value]) => [key, `${value}`]),
  );
  const run = new Run(repo, workflow, file, { event, ref, commit, actor, payload, inputs });
  run.start();
  return run;
}
