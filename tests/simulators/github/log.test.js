import assert from 'node:assert/strict';
import { test } from 'node:test';

import { JobLog } from './actions/log.js';

const STAMP = /^\ufeff?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z /gm;

function linesOf(log) {
  log.endStep();
  return `${log.bytes()}`.replace(STAMP, '').split('\n').slice(0, -1);
}

// Each chunk is written as Latin-1, so that a test can spell out any byte.
function logged(chunks, masks) {
  const log = new JobLog(masks);
  for (const chunk of chunks) log.write('stdout', Buffer.from(chunk, 'latin1'));
  return linesOf(log);
}

test('line endings and invalid UTF-8 do not survive', () => {
  const lines = logged(['a\rb\r', '\nc\n\n\xc3', '\xa9\xff\0\r\nlast']);
  assert.deepEqual(lines, ['a', 'b', 'c', '', 'é\ufffd\0', 'last']);
});

test('stderr overtakes stdout', () => {
  const log = new JobLog();
  log.write('stdout', Buffer.from('first\n'));
  log.write('stderr', Buffer.from('second\n'));
  assert.deepEqual(linesOf(log), ['second', 'first']);
});

test('every block of 2 MiB begins with a byte order mark', () => {
  const log = new JobLog();
  log.write('stdout', Buffer.from(`${'0123abcd '.repeat(10)}\n`.repeat(40_000)));
  assert.equal(linesOf(log).length, 40_000);
  const [start, ...blocks] = `${log.bytes()}`.split('\ufeff');
  assert.deepEqual([start, blocks.length], ['', 3]);
  assert.ok(blocks[0].endsWith('\n') && Math.abs(blocks[0].length - 2 ** 21) < 200);
});

test('commands are obeyed, and consumed', () => {
  const lines = logged([
    '  ::error file=a::x\n',
    'lost ##[warning]y\n',
    '::debug::z\n',
    'a ::error::b\n',
    '::other::c\n',
    'word\n::add-mask::word\nword\n',
  ]);
  assert.deepEqual(lines, [
    '##[error]x',
    '##[warning]y',
    'a ::error::b',
    '::other::c',
    'word',
    '***',
  ]);
});

test('stop-commands pauses both forms, and masks its token', () => {
  const lines = logged([
    '::stop-commands::resume1\n::debug::a\nb ##[debug]\n::resume1::\n::debug::c\n',
  ]);
  assert.deepEqual(lines, ['::stop-commands::***', '::debug::a', 'b ##[debug]', '::***::']);
});

test('set-env fails the step', () => {
  const log = new JobLog();
  log.write('stdout', Buffer.from('::set-env name=A::b\n'));
  assert.deepEqual([log.endStep(), log.endStep()], [false, true]);
});

test('a secret is masked in each of its encodings', () => {
  const secret = 'a "long" <secret> value';
  const forms = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
  assert.deepEqual(logged([forms.join('\n')], [secret]), ['***', '***', '***']);
  for (const prefix of ['', 'x', 'xy']) {
    assert.match(logged([btoa(prefix + secret)], [secret])[0], /^.{0,4}\*\*\*=*$/);
  }
  assert.deepEqual(logged(['{"a":1} 1234'], ['{\n}', /\d{4}/]), ['***"a":1*** ***']);
});

test('what looks like a secret is masked, and spaced hex is not', () => {
  const lookalikes = [`ghp_${'a'.repeat(36)}`, btoa('{"any":"json at all"}'), btoa('k'.repeat(32))];
  assert.deepEqual(logged([lookalikes.join('\n')]), ['***', '***', '***']);
  const located = ['Server=a;Password=b;', 'https://user:word@host'];
  assert.deepEqual(logged([located.join('\n')]), [
    'Server=a;Password=***;',
    'https://user:***@host',
  ]);
  const hex = '0123456789abcdef '.repeat(8);
  assert.deepEqual(logged([hex]), [hex]);
});
