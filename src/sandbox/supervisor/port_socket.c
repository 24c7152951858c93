#include "supervisor/port_socket.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/message.h"
#include "base/unix.h"
#include "supervisor/process.h"

int port_socket_open(struct port_socket *port_socket, const char *dir, const struct job *job,
		     const struct step *step, struct error *err)
{
	*port_socket = (struct port_socket){ .listener = -1 };
	if (!step->port)
		return 0;
	if (!dir)
		return error_set(err, ERR_NO_PREVIEWS, "this sandbox offers no way in to a port");
	port_socket->path = xasprintf("%s/%s", dir, job->id);
	if (make_directories(dir, 0700, err) < 0 ||
	    unix_listen(port_socket->path, &port_socket->listener, err) < 0)
		return -1;
	/*
	 * The service may be another user, and is sent a descriptor for this socket, so anyone may
	 * write to it. The mode of its directory keeps everyone else out.
	 */
	return chmod(port_socket->path, 0666) < 0
		       ? error_sys(err, "cannot share '%s'", port_socket->path)
		       : 0;
}

static int connect_to_address(const struct sockaddr *address, socklen_t len)
{
	auto_close int fd = socket(address->sa_family, SOCK_STREAM, 0);

	return fd < 0 || connect(fd, address, len) < 0 ? -1 : steal_fd(&fd);
}

/* A server that was told "localhost" may have taken either address. */
static int connect_to_port(int port)
{
	struct sockaddr_in four = { AF_INET, htons((uint16_t)port), { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 six = { AF_INET6, four.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	int fd = connect_to_address((struct sockaddr *)&four, sizeof(four));

	return fd >= 0 ? fd : connect_to_address((struct sockaddr *)&six, sizeof(six));
}

static _Noreturn void serve_port_clients(int listener, int port)
{
	struct error ignored;

	process_keep_fds(&listener, 1);
	/* Leave the process group, so that a script's `kill 0` does not end us. */
	setsid();
	for (;;) {
		auto_close int client = accept(listener, NULL, NULL);
		auto_close int server = client < 0 ? -1 : connect_to_port(port);

		message_send(client, "", 1, &server, server >= 0, &ignored);
	}
}

/* It forks twice, so that a command which waits for all its children does not wait for this one. */
int port_socket_serve(int listener, int port, struct error *err)
{
	pid_t pid = fork();
	int status = 0;

	if (pid == 0) {
		if ((pid = fork()) == 0)
			serve_port_clients(listener, port);
		_exit(pid < 0);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
		return error_set(err, ERR_SYSTEM, "cannot start a process for the step's port");
	return 0;
}

void port_socket_release(struct port_socket *port_socket)
{
	if (!port_socket->path)
		return;
	unlink(port_socket->path);
	close_fd(&port_socket->listener);
	free_pointer(&port_socket->path);
}
