#include "supervisor/proxy.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/proxy_relay.h"
#include "supervisor/seccomp.h"
#include "supervisor/step_message.h"

/* Further connections wait in the listener's queue. */
#define PROXY_MAX_CONNECTIONS 256

/* The most hosts that a step reports as contacted, and the most that it reports as denied. */
#define PROXY_MAX_HOSTS 256

/*
 * The most messages that one call reads. It is more than the socket can hold, so a call can empty
 * it, but a flood cannot keep the supervisor from its other work.
 */
#define PROXY_MESSAGES_AT_ONCE 1024

int proxy_listen(struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(PROXY_PORT),
				       .sin_addr = { inet_addr(PROXY_ADDRESS) } };
	auto_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return error_sys(err, "cannot listen for the proxy");
	return steal_fd(&fd);
}

static _Noreturn void accept_clients(int listener, const struct egress *egress, int messages)
{
	for (int busy = 0;;) {
		auto_close int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		pid_t pid = client < 0 ? -1 : fork();

		if (pid == 0) {
			close(listener);
			proxy_relay_serve(client, egress, messages);
			_exit(0);
		}
		close_fd(&client);
		busy += pid > 0;
		while (waitpid(-1, NULL, busy < PROXY_MAX_CONNECTIONS ? WNOHANG : 0) > 0)
			busy--;
	}
}

static _Noreturn void proxy_main(int listener, const struct egress *egress,
				 const struct identity *identity, int messages)
{
	const int kept[] = { STDIN_FILENO, STDOUT_FILENO, listener, messages };
	int null = open("/dev/null", O_RDWR);
	struct error err;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (dup2(null, fd) < 0)
			_exit(1);
	process_keep_fds(kept, COUNT(kept));
	if (step_message_expect(messages, MESSAGE_GO, NULL, &err) < 0 ||
	    process_set_sandbox_user(identity, &err) < 0 ||
	    process_drop_capabilities(0, &err) < 0 || seccomp_confine(&err) < 0) {
		step_message_send_error(messages, &err);
		_exit(1);
	}
	step_message_send(messages, MESSAGE_READY, 0, NULL, -1);
	/* The supervisor may have died before PR_SET_PDEATHSIG took effect. */
	if (poll(&(struct pollfd){ .fd = messages }, 1, 0) != 0)
		_exit(1);
	accept_clients(listener, egress, messages);
}

int proxy_start(struct proxy *proxy, int listener, const struct egress *egress,
		const struct identity *identity, struct error *err)
{
	auto_close int theirs = -1;
	pid_t pid;

	if (step_message_pair(&proxy->messages, &theirs, err) < 0)
		return -1;
	/* The proxy is process 1 of a pid namespace, so killing it kills all of its children. */
	pid = process_spawn(CLONE_NEWPID, identity, proxy->messages, &proxy->process, err);
	if (pid == 0)
		proxy_main(listener, egress, identity, theirs);
	close_fd(&theirs);
	if (pid < 0 || step_message_expect(proxy->messages, MESSAGE_READY, NULL, err) < 0)
		return error_wrap(err, "cannot start the proxy");
	return 0;
}

void proxy_report(struct proxy *proxy, struct channel *channel, int step)
{
	struct pollfd messages = { .fd = proxy->messages, .events = POLLIN };
	struct step_message message;

	for (int i = 0; i < PROXY_MESSAGES_AT_ONCE && messages.fd >= 0 && poll(&messages, 1, 0) > 0;
	     i++) {
		bool denied = step_message_receive(messages.fd, &message, NULL) == MESSAGE_DENIED;
		struct list *seen = denied ? &proxy->denied : &proxy->contacted;

		if (message.kind == MESSAGE_HANGUP) {
			close_fd(&proxy->messages);
			return;
		}
		if (seen->len == PROXY_MAX_HOSTS || list_has(seen, message.text))
			continue;
		list_add(seen, message.text);
		channel_emit(channel, (struct event){ .kind = denied ? EVENT_HOST_DENIED
								     : EVENT_HOST_CONTACTED,
						      .step = step,
						      .data = message.text,
						      .len = strlen(message.text) });
	}
}

void proxy_release(struct proxy *proxy)
{
	process_end(&proxy->process);
	close_fd(&proxy->messages);
	list_release(&proxy->contacted);
	list_release(&proxy->denied);
}
