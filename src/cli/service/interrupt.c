#include "cli/service/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/printer.h"

static struct {
	pthread_t thread;
	void (*cancel)(void *context);
	void *context;
	atomic_bool caught, finished;
} catcher;

static sigset_t interrupts(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return set;
}

void interrupt_block(void)
{
	sigset_t set = interrupts();

	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void interrupt_wait(void)
{
	sigset_t set = interrupts();
	int number;

	sigwait(&set, &number);
}

int interrupt_descriptor(void)
{
	sigset_t set = interrupts();

	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void *run_catcher(void *unused)
{
	for (interrupt_wait(); !catcher.finished; interrupt_wait()) {
		if (atomic_exchange(&catcher.caught, true))
			_exit(128 + SIGINT);
		if (isatty(STDERR_FILENO))
			print_note("cancelling; interrupt again to leave without waiting");
		catcher.cancel(catcher.context);
	}
	return unused;
}

int interrupt_catch(void (*cancel)(void *context), void *context, struct error *err)
{
	catcher.cancel = cancel;
	catcher.context = context;
	if ((errno = pthread_create(&catcher.thread, NULL, run_catcher, NULL)) != 0)
		return error_sys(err, "cannot start a thread");
	return 0;
}

bool interrupt_finish(void)
{
	catcher.finished = true;
	pthread_kill(catcher.thread, SIGINT);
	pthread_join(catcher.thread, NULL);
	return catcher.caught;
}
