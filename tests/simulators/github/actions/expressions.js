// Evaluates ${{ }} and `if` with GitHub's own expression library.
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';

const STATUS_FUNCTIONS = /\b(success|failure|cancelled|always)\s*\(/i;

// A value in a workflow that is only known once it runs.
export class Expression {
  constructor(source) {
    this.source = source;
  }
}

function statusFunctions(status) {
  const answers = {
    always: true,
    success: status === 'success',
    failure: status === 'failure',
    cancelled: status === 'cancelled',
  };
  return Object.entries(answers).map(([name, answer]) => ({
    name,
    minArgs: 0,
    maxArgs: 0,
    call: () => new data.BooleanData(answer),
  }));
}

function evaluate(source, contexts) {
  const functions = statusFunctions(contexts.job?.status ?? 'success');
  const { tokens } = new Lexer(source).lex();
  const tree = new Parser(tokens, Object.keys(contexts), functions).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  const byName = new Map(functions.map((each) => [each.name, each]));
  return new Evaluator(tree, values, byName).evaluate().coerceString();
}

export function render(value, contexts) {
  return value instanceof Expression ? evaluate(value.source, contexts) : String(value ?? '');
}

export function renderAll(mapping, contexts) {
  const entries = Object.entries(mapping ?? {});
  return Object.fromEntries(entries.map(([name, value]) => [name, render(value, contexts)]));
}

// A condition that calls no status function holds only while the job is succeeding.
export function holds(condition, contexts) {
  const source = condition?.source ?? (String(condition ?? '').trim() || 'true');
  const full = STATUS_FUNCTIONS.test(source) ? source : `success() && (${source})`;
  return evaluate(`!!(${full})`, contexts) === 'true';
}
