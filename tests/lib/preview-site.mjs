// A web server to preview. Usage: node preview-site.mjs NAME ADDRESS PORT
import http from 'node:http';
import { Readable } from 'node:stream';

const [name, address, port] = process.argv.slice(2);
const mebibyte = Buffer.alloc(1 << 20, 'x');

const routes = {
  '': (request, response) => response.end(`${JSON.stringify({ name, headers: request.headers })}\n`),
  echo: (request, response) => request.pipe(response),
  mebibytes: (request, response, count) => Readable.from(Array(Number(count)).fill(mebibyte)).pipe(response),
  raw: (request, response, text) => request.socket.write(decodeURIComponent(text)),
  hangup: (request) => request.socket.destroy(),
};

const server = http.createServer((request, response) => {
  const [, route, argument] = request.url.split('/');
  routes[route](request, response, argument);
});
server.on('upgrade', (request, socket) => {
  if (request.url === '/refuse') return socket.write('HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n');
  socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
  return socket.on('error', () => {}).pipe(socket);
});
server.listen(Number(port), address, () => console.log(server.address().port));
