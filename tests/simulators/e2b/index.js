// A stand-in for E2B, on loopback: its control plane, and the daemon of each sandbox. Commands
// really run, as whoever runs this, so a "sandbox" is a home directory and not a boundary.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const LONGEST_TIMEOUT = 3600; // on the free plan

class Refusal extends Error {
  constructor(status, message, headers) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

function send(response, status, body, headers) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(body && JSON.stringify(body));
}

function frame(flag, message) {
  const text = Buffer.from(JSON.stringify(message));
  const header = Buffer.from([flag, 0, 0, 0, 0]);
  header.writeUInt32BE(text.length, 1);
  return Buffer.concat([header, text]);
}

function checkTimeout(timeout) {
  if (!Number.isInteger(timeout) || timeout > LONGEST_TIMEOUT) throw new Refusal(400, 'bad timeout');
  return timeout;
}

/** As in protobuf's JSON, a member that has its default value is left out. */
function endEvent(code, signal) {
  if (signal) return { exitCode: -1, status: `signal: ${signal}`, error: `signal: ${signal}` };
  const status = `exit status ${code}`;
  return { exited: true, status, ...(code && { exitCode: code, error: status }) };
}

class Sandbox {
  id = randomBytes(10).toString('hex');
  token = randomBytes(32).toString('hex');
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ranproof-e2b-')));
  /** The body of every request that its daemon was sent. */
  received = [];
  renewals = 0;
  gone = false;

  constructor(settings) {
    this.settings = settings;
  }

  resolve(name) {
    const file = path.resolve(this.home, name);
    if (!file.startsWith(`${this.home}/`)) throw new Refusal(400, 'only the home directory exists');
    return file;
  }

  read(name) {
    return fs.readFileSync(this.resolve(name), 'latin1');
  }

  /** The processes that were started in it, detached or not. They work in its home. */
  processes() {
    return fs.readdirSync('/proc').map(Number).filter((pid) => {
      try {
        return `${fs.readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${this.home}/`);
      } catch {
        return false;
      }
    });
  }

  signal(name) {
    return this.processes().filter((pid) => {
      try {
        return process.kill(pid, name);
      } catch {
        return false;
      }
    }).length;
  }

  /** Asks first, since this machine outlives the sandbox, and so would a supervisor's cgroups. */
  async destroy() {
    this.gone = true;
    for (let turn = 0; this.signal(turn < 250 ? 'SIGTERM' : 'SIGKILL'); turn++) await sleep(20);
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 20 });
  }

  async upload(name, type, body) {
    const form = type.startsWith('multipart/') &&
      await new Response(body, { headers: { 'content-type': type } }).formData();
    const file = this.resolve(name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, form ? Buffer.from(await form.get('file').arrayBuffer()) : body);
    return [{ name: path.basename(file), type: 'file', path: file }];
  }

  /** A `cut` stream loses its end, though the command runs to its own. */
  async start({ cmd, args = [], envs }, response, cut) {
    const offline = this.settings.allow_internet_access === false ? ['unshare', '--net'] : [];
    const env = { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: this.home, ...this.settings.envVars, ...envs };
    const [program, ...rest] = [...offline, cmd, ...args];
    const child = spawn(program, rest, { cwd: this.home, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const emit = (event) => this.gone || response.write(frame(0, { event }));
    await once(child, 'spawn');
    response.writeHead(200, { 'content-type': 'application/connect+json' });
    emit({ start: { pid: child.pid } });
    emit({ keepalive: {} });
    for (const stream of ['stdout', 'stderr']) {
      child[stream].on('data', (data) => emit({ data: { [stream]: data.toString('base64') } }));
    }
    const end = endEvent(...await once(child, 'close'));
    if (cut === 'abruptly') return response.write(frame(0, { event: { end } }).subarray(0, 9), () => response.destroy());
    if (!cut) emit({ end });
    return response.end(frame(2, this.gone ? { error: { code: 'unavailable', message: 'gone' } } : {}));
  }
}

class StandIn {
  key = `e2b_${randomBytes(20).toString('hex')}`;
  /** Every sandbox that was ever made. */
  sandboxes = [];
  /** What a client did that it never should. */
  violations = [];
  #faults = [];
  #server = http.createServer((request, response) => this.#serve(request, response).catch((error) => {
    const status = error.status ?? 500;
    if (!response.headersSent) send(response, status, { code: status, message: error.message }, error.headers);
  }));

  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  async close() {
    this.#server.close();
    this.#server.closeAllConnections();
    await Promise.all(this.sandboxes.map((sandbox) => sandbox.destroy()));
  }

  /**
   * Spoils the next `times` requests that match: with a `status` and `headers`, or with a stream that
   * is `cut` 'abruptly' or 'cleanly'. A request reads "METHOD PATH", then a command's arguments.
   */
  inject(pattern, fault) {
    this.#faults.push({ pattern, times: 1, ...fault });
    return this.#faults.at(-1);
  }

  #find(id, status) {
    const sandbox = this.sandboxes.find((each) => each.id === id && !each.gone);
    if (!sandbox) throw new Refusal(status, 'the sandbox was not found');
    return sandbox;
  }

  async #serve(request, response) {
    const url = new URL(request.url, this.url);
    const body = await buffer(request);
    const route = `${request.method} ${url.pathname}`;
    const command = route === 'POST /process.Process/Start' && JSON.parse(body.subarray(5)).process;
    const line = [route, ...command.args ?? []].join(' ');
    const fault = this.#faults.find(({ pattern, times }) => times > 0 && pattern.test(line));
    if (fault) fault.times--;
    if (fault?.status) throw new Refusal(fault.status, 'as the test asked', fault.headers);
    if (!request.headers['e2b-sandbox-id']) return this.#control(request, route, body, response);

    const sandbox = this.#admit(request.headers, body);
    const name = url.searchParams.get('path');
    if (command) return sandbox.start(command, response, fault?.cut);
    if (route === 'GET /health') return send(response, 204);
    if (route === 'POST /files') {
      return send(response, 200, await sandbox.upload(name, request.headers['content-type'], body));
    }
    if (route === 'GET /files' && fs.existsSync(sandbox.resolve(name))) {
      return response.end(fs.readFileSync(sandbox.resolve(name)));
    }
    throw new Refusal(404, 'not found');
  }

  #admit(headers, body) {
    if (JSON.stringify(headers).includes(this.key) || body.includes(this.key)) {
      this.violations.push('the key was sent to a sandbox');
    }
    const sandbox = this.#find(headers['e2b-sandbox-id'], 502);
    if (headers['e2b-sandbox-port'] !== '49983') throw new Refusal(502, 'nothing listens there');
    if (headers['x-access-token'] !== sandbox.token) throw new Refusal(401, 'bad access token');
    sandbox.received.push(body);
    return sandbox;
  }

  async #control(request, route, body, response) {
    if (request.headers['x-api-key'] !== this.key) throw new Refusal(401, 'invalid API key');
    if (route === 'POST /v2/sandboxes') return send(response, 201, this.#create(JSON.parse(body)));
    const [, id, rest] = route.match(/^\w+ \/sandboxes\/(\w+)(.*)/) ?? [];
    const sandbox = this.#find(id, 404);
    if (request.method === 'DELETE' && !rest) {
      await sandbox.destroy();
    } else if (request.method === 'POST' && rest === '/timeout') {
      sandbox.settings.timeout = checkTimeout(JSON.parse(body).timeout);
      sandbox.renewals++;
    } else {
      throw new Refusal(404, 'not found');
    }
    return send(response, 204);
  }

  #create(settings) {
    if (settings.templateID !== 'base') throw new Refusal(404, `template '${settings.templateID}' not found`);
    const sandbox = new Sandbox({ ...settings, timeout: checkTimeout(settings.timeout ?? 300) });
    this.sandboxes.push(sandbox);
    return {
      sandboxID: sandbox.id,
      templateID: 'base',
      clientID: 'stand-in',
      envdVersion: '0.6.13',
      envdAccessToken: sandbox.token,
      domain: 'e2b.invalid',
    };
  }
}

export function startE2b() {
  return new StandIn().listen();
}
