/* A library to preload, which adds CLOCK_OFFSET_S seconds to the time of day. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long offset_s;

__attribute__((constructor)) static void read_offset(void)
{
	const char *text = getenv("CLOCK_OFFSET_S");

	if (!text)
		abort();
	offset_s = strtol(text, NULL, 10);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (syscall(SYS_clock_gettime, clock, now) < 0)
		return -1;
	if (clock == CLOCK_REALTIME)
		now->tv_sec += offset_s;
	return 0;
}
