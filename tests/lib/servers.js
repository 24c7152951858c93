// What every suite needs of Node's HTTP servers.

/** Stops listening, and cuts the connections that are open. */
export function stopServer(server) {
  server.close();
  server.closeAllConnections();
}
