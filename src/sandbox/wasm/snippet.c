#include "wasm/snippet.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "wasm/files.h"
#include "wasm/guest.h"

static int start_guest(struct snippet *snippet, struct error *err)
{
	auto_close int ours = -1, theirs = -1;
	pid_t driver = getpid();

	if (make_socket_pair(SOCK_SEQPACKET, &ours, &theirs, err) < 0)
		return -1;
	snippet->guest = fork();
	if (snippet->guest < 0)
		return error_sys(err, "cannot start a process for the snippet");
	if (snippet->guest > 0) {
		snippet->socket = steal_fd(&ours);
		return 0;
	}
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != driver)
		_exit(1);
	guest_main(theirs, snippet->step);
}

static void end(struct snippet *snippet, enum ending ending, int status)
{
	snippet->over = true;
	snippet->ending.kind = ending;
	snippet->ending.status = status;
}

static void end_lost(struct snippet *snippet, const char *why)
{
	end(snippet, ENDING_LOST, 0);
	error_fill(&snippet->ending.reason, ERR_SANDBOX_DIED, 0,
		   "the snippet's process %s, so its outcome is unknown; run it again", why);
}

static void end_out_of_memory(struct snippet *snippet)
{
	end(snippet, ENDING_OUT_OF_MEMORY, 0);
	error_fill(&snippet->ending.reason, ERR_OUT_OF_MEMORY, 0,
		   "the snippet needed more than %s of memory; raise the limit, or use less",
		   size_text(snippet->step->memory_bytes).text);
}

static void end_timed_out(struct snippet *snippet)
{
	end(snippet, ENDING_TIMED_OUT, 0);
	error_fill(&snippet->ending.reason, ERR_TIMED_OUT, 0,
		   "the snippet was still running after %s; raise the timeout if it needs longer",
		   duration_text(snippet->step->timeout_ms).text);
}

/* A guest waits for each answer before it asks again, so there is always room for one. */
static void answer_call(struct snippet *snippet, const struct call *call)
{
	auto_buf struct buf answer = { 0 };

	files_answer(snippet->root, call, &answer);
	if (send(snippet->socket, answer.data, answer.len, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		end_lost(snippet, "took no answer");
}

static void take_call(struct snippet *snippet)
{
	static char message[CALL_MAX_SIZE + 1];
	ssize_t len = recv(snippet->socket, message, CALL_MAX_SIZE, MSG_DONTWAIT);
	struct call call;

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	message[MAX(len, 0)] = '\0';
	if (len <= 0)
		end_lost(snippet, "was killed, or could not be confined");
	else if (!call_decode(message, (size_t)len, &call))
		end_lost(snippet, "sent nonsense");
	else if (streq(call.name, "stdout"))
		output_add(snippet->output, STREAM_STDOUT, call.data, call.len);
	else if (streq(call.name, "stderr"))
		output_add(snippet->output, STREAM_STDERR, call.data, call.len);
	else if (streq(call.name, "exit"))
		end(snippet, ENDING_EXITED, call.number != 0);
	else if (streq(call.name, "out-of-memory"))
		end_out_of_memory(snippet);
	else
		answer_call(snippet, &call);
}

static void watch_guest(struct snippet *snippet)
{
	struct output *output = snippet->output;
	struct channel *channel = output->channel;
	int64_t deadline = snippet->root->deadline;

	while (!snippet->over) {
		struct pollfd calls = { channel_full(channel) ? -1 : snippet->socket, POLLIN, 0 };

		channel_wait(channel, &calls, 1, MIN(deadline, output->due));
		if (monotonic_ms() >= output->due)
			output_flush(output);
		if (channel->cancelled)
			end(snippet, ENDING_CANCELLED, 0);
		else if (monotonic_ms() >= deadline)
			end_timed_out(snippet);
		else if (calls.revents)
			take_call(snippet);
	}
}

int snippet_run(struct snippet *snippet, struct error *err)
{
	int64_t began = monotonic_ms();

	if (start_guest(snippet, err) < 0)
		return -1;
	/* The guest acts only through calls, and none is taken until this has been written. */
	channel_emit(snippet->output->channel, (struct event){ .kind = EVENT_STEP_STARTED });
	channel_drain(snippet->output->channel, snippet->root->deadline);
	watch_guest(snippet);
	kill(snippet->guest, SIGKILL);
	close_fd(&snippet->socket);
	snippet->ending.ms = monotonic_ms() - began;
	return 0;
}
