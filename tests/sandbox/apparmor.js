// The part of cgroup-v2.test.js that tests the AppArmor profile and scripts/allow-namespaces.
//
// Ubuntu's kernel moves a program that has no profile into `unprivileged_userns` when it creates a
// user namespace, and that profile denies every capability. Debian's kernel does not. So here the
// user's shell starts in such a profile, which a program leaves only if it has one of its own, and
// a plain file stands in for Ubuntu's setting.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, test } from 'node:test';

import { build, root, which } from '../lib/harness.js';
import { describeJob, encodeJob, lines } from './supervisor.js';

const SETTING = 'kernel.apparmor_restrict_unprivileged_userns';
const SETTING_FILE = `/proc/sys/${SETTING.replace('.', '/')}`;
const PACKAGE = '/usr/libexec/ranproof';
const CLONE = '/guest/a {clone}';

const RESTRICTION = `abi <abi/4.0>,
profile restricted flags=(attach_disconnected) {
  deny capability,
  userns,
  network, unix, signal, ptrace, mount, umount, pivot_root,
  /{,**} rwlkm,
  /** pix,
  /guest/setpriv Ux,
}
`;

// AppArmor 3 knows neither line. Nor does a kernel of its age restrict the creation of a namespace.
const OLD_PARSER = `#!/usr/bin/bash
sed '/^abi /d; /userns,/d' "\${@: -1}" | /guest/apparmor_parser --quiet "\${@:1:$#-1}"`;

const AS_ROOT = `mkdir /dev/pts /guest/proc; mount -t devpts pts /dev/pts; mount -t securityfs none /sys/kernel/security
# A sandbox gets a /proc only if some mount of it has nothing covered.
mount -t proc proc /guest/proc; mount -t tmpfs -o mode=755 none /proc/sys/kernel
echo 1 > ${SETTING_FILE}
for dir in ${PACKAGE} '${CLONE}/build'; do mkdir -p "$dir"; ln /usr/bin/ranproof* "$dir"; done
mv /usr/bin/setpriv /usr/bin/apparmor_parser /guest
# The files belong to whoever runs the tests.
chown 0:0 /guest/setpriv; chmod 4755 /guest/setpriv
chmod +x /usr/sbin/* '${CLONE}'/scripts/*; chown user '${CLONE}/build'
export PATH=/usr/bin:/usr/sbin
as_user() { su user -c "echo changeprofile restricted > /proc/self/attr/apparmor/current; PATH=$PATH exec /usr/bin/bash /guest/user $*"; }
/usr/sbin/apparmor_parser --replace --skip-cache /guest/restriction
as_user use_package before
/usr/sbin/apparmor_parser --replace --skip-cache /guest/profile
as_user use_package after
as_user use_clone`;

const AS_USER = `export HOME=/tmp/home
report() { echo "@$1 $(xxd -p | tr -d '\\n')"; }
order() { probe exchange $state/socket < /guest/$1; }
use_package() {
  state=/tmp/state-$1; mkdir $state
  ${PACKAGE}/ranproof-supervisor --confine namespaces --allow-rlimits --scratch $state/scratch < /guest/echo | report $1Job
  ${PACKAGE}/ranproof-service docker --socket $state/absent --image none --state-dir $state < /guest/echo | report $1Docker
  ${PACKAGE}/ranproof runner --socket $state/socket --state-dir $state --pool 0 2> $state/log &
  until grep -qs 'is ready' $state/log; do kill -0 $! || return; sleep 0.1; done
  files=$state/workspaces/w/main.workspace
  { order create; order write; cat $files/a.txt; } | report $1Write
  mkdir $files/locked; touch $files/locked/file; chmod 555 $files/locked
  order remove | report $1Remove
  kill $!; wait
  report $1Log < $state/log
}
at_terminal() { script -qec "$2" /dev/null <<< "$1"; echo "status $?"; }
use_clone() {
  cd '${CLONE}'
  run='scripts/ranproof run --dir examples -- echo sandboxed'
  { $run <<< y; echo "status $?"; } 2>&1 | report runPiped
  at_terminal n "$run" | report runNo
  at_terminal y "$run" | report runYes
  at_terminal '' "$run" | report runAgain
  { scripts/test <<< y; echo "status $?"; } 2>&1 | report testPiped
  at_terminal '' scripts/test | report testNo
  report settingKept < ${SETTING_FILE}
  at_terminal yes scripts/test | report testYes
  for _ in {1..100}; do grep -q 1 ${SETTING_FILE} && break; sleep 0.2; done
  report settingRestored < ${SETTING_FILE}
}
"$@"`;

const order = (fields) => `ranproof-order 1\n${lines({ workspace: 'w', 'max-bytes': 1 << 20, ...fields })}end\n`;
const entry = (fields) => `ranproof-entry 1\n${lines(fields)}end\n`;
const SUCCESS = `${entry({})}ok\n`;

/** What the machine needs, given where Debian's apparmor package is unpacked; or nothing if it is not. */
export function appArmorGuest(unpacked) {
  const parser = which('apparmor_parser', `${unpacked}/usr/sbin:${unpacked}/sbin`);
  if (!parser) return undefined;
  const abi = `${unpacked}/etc/apparmor.d/abi/4.0`;
  const ours = (name) => fs.readFileSync(`${root}/${name}`);
  const scripts = ['ranproof', 'allow-namespaces', 'common.sh'].map((name) => `scripts/${name}`);
  return {
    programs: [parser, `${build}/ranproof`, `${build}/ranproof-service`, ...['bash', 'script', 'setpriv'].map((name) => which(name))],
    files: {
      'guest/apparmor': AS_ROOT,
      'guest/user': AS_USER,
      'guest/restriction': RESTRICTION,
      'guest/profile': ours('deploy/apparmor/ranproof-supervisor'),
      'guest/echo': encodeJob('echo sandboxed'),
      'guest/create': order({ action: 'create' }),
      'guest/write': `${order({ action: 'write' })}${entry({ kind: 'file', path: 'a.txt', size: 7 })}written${entry({})}`,
      'guest/remove': order({ action: 'remove', path: 'locked' }),
      ...Object.fromEntries(scripts.map((name) => [`${CLONE}/${name}`, ours(name)])),
      [`${CLONE}/scripts/build`]: '#!/usr/bin/sh\n',
      [`${CLONE}/scripts/test`]: `#!/usr/bin/bash\nset -e\nscripts/allow-namespaces tests\necho "tests see $(cat ${SETTING_FILE})"\n`,
      [`${CLONE}/examples/file`]: '',
      'usr/sbin/sudo': '#!/usr/bin/bash\necho "sudo ran"\nexec /guest/setpriv --reuid 0 --regid 0 --clear-groups "$@"',
      'etc/apparmor/parser.conf': '',
      'etc/apparmor.d/tunables/global': '',
      ...(fs.existsSync(abi)
        ? { 'etc/apparmor.d/abi/4.0': fs.readFileSync(abi), 'usr/sbin/apparmor_parser': '#!/usr/bin/bash\nexec /guest/apparmor_parser "$@"' }
        : { 'usr/sbin/apparmor_parser': OLD_PARSER }),
    },
  };
}

/** `boot` returns the machine's reports. */
export function testAppArmor(boot) {
  const REMEDY = /cannot map ids: .*AppArmor restricts user namespaces; load ranproof's profile/;
  let reports;
  const text = (name) => String(reports[name].bytes).replaceAll('\r', '');
  const job = (name) => describeJob(reports[name].bytes);

  before(() => {
    reports = boot();
  });

  test('without the profile, the supervisor and the Docker driver refuse, and name the remedy', () => {
    for (const { code, message } of [job('beforeJob'), job('beforeDocker')]) {
      assert.equal(code, 'no_namespaces');
      assert.match(message, REMEDY);
    }
  });

  test('without it, the runner warns, still writes to a workspace, and explains what it cannot do', () => {
    assert.match(text('beforeLog'), REMEDY);
    assert.equal(text('beforeWrite'), `${SUCCESS}${SUCCESS}written`);
    assert.match(text('beforeRemove'), /cannot use 'locked'.*cannot override a file's mode/);
    assert.match(text('beforeRemove'), REMEDY);
  });

  test("with the package's profile, each of the three programs has its namespace", () => {
    assert.deepEqual(job('afterJob').steps.map((step) => step.stdout), ['sandboxed\n']);
    // The machine has no Docker, which the driver looks for once it is in its namespace.
    assert.equal(job('afterDocker').code, 'docker_unreachable');
    assert.equal(text('afterWrite'), `${SUCCESS}${SUCCESS}written`);
    assert.equal(text('afterRemove'), SUCCESS);
    assert.doesNotMatch(text('afterLog'), /namespace/);
  });

  for (const [name, title, asks] of [['Piped', 'with no terminal', false], ['No', 'after a no', true]]) {
    test(`${title}, scripts/ranproof changes nothing, and prints the command`, () => {
      const said = text(`run${name}`);
      assert.ok(said.includes(' sudo apparmor_parser --replace --skip-cache /guest/a\\ \\{clone\\}/build/apparmor-profile\n'), said);
      assert.equal(said.includes('[y/N]'), asks);
      assert.doesNotMatch(said, /sudo ran/);
      assert.match(said, /nothing was changed[^]*AppArmor restricts user namespaces[^]*status 125\n$/);
    });

    test(`${title}, scripts/test changes nothing, prints the command, and stops`, () => {
      const said = text(`test${name}`);
      assert.ok(said.includes(` sudo sysctl -w ${SETTING}=0\n`), said);
      assert.equal(said.includes('[y/N]'), asks);
      assert.doesNotMatch(said, /sudo ran/);
      assert.match(said, /nothing was changed.*\nstatus 125\n$/);
      assert.equal(text('settingKept').trim(), '1');
    });
  }

  test('after a yes, scripts/ranproof loads a profile for the clone, runs the command, and does not ask again', () => {
    assert.match(text('runYes'), /\[y\/N\][^]*sudo ran\n[^]*^sandboxed\n[^]*status 0\n$/m);
    assert.match(text('runAgain'), /^sandboxed\n[^]*status 0\n$/m);
    assert.doesNotMatch(text('runAgain'), /AppArmor|sudo/);
  });

  test('after a yes, the setting is off until scripts/test exits', () => {
    assert.match(text('testYes'), /sudo ran\n[^]*tests see 0\nstatus 0\n$/);
    assert.equal(text('settingRestored').trim(), '1');
  });
}
