#include "wasm/quickjs.h"

#include <math.h>
#include <qjs.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* wasm2c changed the names that it makes, and the width of a count of pages, after 1.0.32. */
#ifdef WABT_OLD_NAMES
#define EXPORT(name) Z_qjsZ_##name
#define ENV(name, ...) Z_envZ_##name(struct Z_env_instance_t *env, ##__VA_ARGS__)
#define WASI(name, ...)                                                                            \
	Z_wasi_snapshot_preview1Z_##name(struct Z_wasi_snapshot_preview1_instance_t *env,          \
					 __VA_ARGS__)
#define INSTANTIATE(self) (Z_qjs_init_module(), Z_qjs_instantiate(self, NULL, NULL))
#define INITIALIZE Z_qjsZ__initialize
static Z_qjs_instance_t instance;
#else
#define EXPORT(name) w2c_qjs_##name
#define ENV(name, ...) w2c_env_##name(struct w2c_env *env, ##__VA_ARGS__)
#define WASI(name, ...)                                                                            \
	w2c_wasi__snapshot__preview1_##name(struct w2c_wasi__snapshot__preview1 *env, __VA_ARGS__)
#define INSTANTIATE(self) wasm2c_qjs_instantiate(self, NULL, NULL)
#define INITIALIZE w2c_qjs_0x5Finitialize
static w2c_qjs instance;
#endif
typedef __typeof__(wasm_rt_grow_memory(NULL, 0)) page_count;

#define QJS(name, ...) EXPORT(name)(&instance, ##__VA_ARGS__)

/* The module dictates what its imports take, whether or not we have a use for it. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define WASM_PAGE 65536
#define WASI_EBADF 8
#define WASI_EIO 29
#define WASI_CLOCK_REALTIME 0

/* The stack comes first. QuickJS gets half, so that deep recursion throws before it traps. */
#define STACK_END (1 << 20)

#define FIRST_COLLECTION (256 << 10)

static const struct quickjs_host *host;
static uint64_t max_pages = UINT64_MAX;
static uint64_t began_ns;
static uint32_t length_cell; /* where QuickJS puts a second result */

/* The translated module calls these in place of wabt's and libm's own. */
page_count quickjs_grow_memory(wasm_rt_memory_t *memory, page_count more);
_Noreturn void quickjs_trap(wasm_rt_trap_t trap);
double quickjs_nearbyint(double x);

/*
 * Nothing else needs libm, and loading it would slow every command. From 2^52 up a double has no
 * room for a fraction, so the sum is rounded, with ties to even.
 */
double quickjs_nearbyint(double x)
{
	return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x;
}

/* Running out of memory ends the process. A snippet could catch an exception, and perhaps pass. */
page_count quickjs_grow_memory(wasm_rt_memory_t *memory, page_count more)
{
	page_count before = memory->pages;

	if ((uint64_t)before + more > max_pages || wasm_rt_grow_memory(memory, more) != before)
		host->out_of_memory();
	return before;
}

void quickjs_trap(wasm_rt_trap_t trap)
{
	host->crashed();
	abort();
}

static void on_fault(int number)
{
	host->crashed();
}

/* The memory never moves: wabt reserves all that it can address, and guards what is not in use. */
static char *memory_at(uint32_t address, size_t len)
{
	const wasm_rt_memory_t *memory = QJS(memory);

	if (len > memory->size || address > memory->size - len)
		quickjs_trap(WASM_RT_TRAP_OOB);
	return (char *)memory->data + address;
}

static uint32_t word_at(uint32_t address)
{
	uint32_t word;

	memcpy(&word, memory_at(address, sizeof(word)), sizeof(word));
	return word;
}

static uint32_t allocated(uint32_t address)
{
	if (!address)
		host->out_of_memory();
	return address;
}

/* Adds a NUL. */
static uint32_t copy_in(const void *data, size_t len)
{
	uint32_t address = allocated(len < INT32_MAX ? QJS(wasm_malloc, (uint32_t)len + 1) : 0);
	char *copy = memory_at(address, len + 1);

	if (len)
		memcpy(copy, data, len);
	copy[len] = '\0';
	return address;
}

#define auto_copy auto_with(release_copy)

static void release_copy(const uint32_t *address)
{
	QJS(wasm_free, *address);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

u32 WASI(clock_time_get, u32 clock, u64 precision, u32 result)
{
	uint64_t ns = 0;

	if (began_ns)
		ns = clock == WASI_CLOCK_REALTIME ? read_clock(CLOCK_REALTIME)
						  : read_clock(CLOCK_MONOTONIC) - began_ns;
	memcpy(memory_at(result, sizeof(ns)), &ns, sizeof(ns));
	return 0;
}

u32 WASI(random_get, u32 address, u32 len)
{
	if (!began_ns)
		return WASI_EIO;
	return syscall(SYS_getrandom, memory_at(address, len), (size_t)len, 0) == len ? 0
										      : WASI_EIO;
}

/* QuickJS has no descriptors, no modules and no time zone, and is stopped by being killed. */
/* clang-format off */
u32 WASI(fd_close, u32 fd) { return WASI_EBADF; }
u32 WASI(fd_fdstat_get, u32 fd, u32 result) { return WASI_EBADF; }
u32 WASI(fd_seek, u32 fd, u64 offset, u32 whence, u32 result) { return WASI_EBADF; }
u32 WASI(fd_write, u32 fd, u32 pieces, u32 count, u32 result) { return WASI_EBADF; }
u32 ENV(host_module_normalize, u32 base, u32 name) { return 0; }
u32 ENV(host_module_load, u32 name, u32 len) { return 0; }
u32 ENV(host_get_timezone_offset, u32 high, u32 low) { return 0; }
u32 ENV(host_interrupt) { return 0; }
/* clang-format on */

u32 ENV(host_call, u32 name_at, u32 name_len, u32 self, u32 count, u32 arguments_at)
{
	js_value arguments[QUICKJS_MAX_ARGUMENTS] = { 0 };
	char name[16] = "";

	if (name_len >= sizeof(name) || count > COUNT(arguments))
		quickjs_trap(WASM_RT_TRAP_OOB);
	memcpy(name, memory_at(name_at, name_len), name_len);
	memcpy(arguments, memory_at(arguments_at, count * sizeof(js_value)),
	       count * sizeof(js_value));
	return host->call(name, arguments);
}

void ENV(host_promise_rejection, u32 promise, u32 reason, u32 handled)
{
	host->rejected(promise, reason, handled != 0);
	quickjs_release(&promise);
	quickjs_release(&reason);
}

static void instantiate(const struct quickjs_host *functions)
{
	struct sigaction segv, bus;

	/*
	 * wasm_rt_init() installs handlers for these signals. Put ours back, since only a process
	 * that runs a snippet should handle them.
	 */
	sigaction(SIGSEGV, NULL, &segv);
	sigaction(SIGBUS, NULL, &bus);
	wasm_rt_init();
	sigaction(SIGSEGV, &segv, NULL);
	sigaction(SIGBUS, &bus, NULL);
	host = functions;
	INSTANTIATE(&instance);
}

void quickjs_create(const struct quickjs_host *functions)
{
	instantiate(functions);
	INITIALIZE(&instance);
	if (QJS(qjs_init) != 0)
		host->crashed();
	QJS(qjs_set_max_stack_size, STACK_END / 2);
	QJS(qjs_set_promise_rejection_handler, 1);
	length_cell = allocated(QJS(wasm_malloc, sizeof(uint32_t)));
}

/* An image is the memory that follows the stack, and then two addresses. */
void quickjs_save(js_value kept, struct buf *image)
{
	const uint32_t addresses[] = { kept, length_cell };
	uint32_t in_use;
	size_t len;

	/* A collection writes to every page, which a short snippet should be spared. */
	QJS(qjs_run_gc);
	in_use = QJS(qjs_get_allocated_size);
	QJS(qjs_set_gc_threshold, in_use + FIRST_COLLECTION);
	len = QJS(memory)->size - STACK_END;
	buf_add(image, memory_at(STACK_END, len), len);
	buf_add(image, addresses, sizeof(addresses));
}

int quickjs_restore(const struct quickjs_host *functions, const char *image, size_t len,
		    js_value *kept, struct error *err)
{
	uint32_t addresses[2];
	wasm_rt_memory_t *memory;
	page_count before;
	char *heap;

	len -= sizeof(addresses);
	memcpy(addresses, image + len, sizeof(addresses));
	instantiate(functions);
	memory = QJS(memory);
	before = memory->pages;
	heap = (char *)memory->data + STACK_END;
	if (wasm_rt_grow_memory(memory, (STACK_END + len) / WASM_PAGE - before) != before ||
	    mremap((char *)image, len, len, MREMAP_MAYMOVE | MREMAP_FIXED, heap) == MAP_FAILED ||
	    mprotect(heap, len, PROT_READ | PROT_WRITE) < 0)
		return error_sys(err, "cannot map the JavaScript engine's memory");
	*kept = addresses[0];
	length_cell = addresses[1];
	return 0;
}

/* An access out of bounds is a fault, and so is overflowing the real stack. */
void quickjs_begin(int64_t memory_bytes)
{
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_ONSTACK };
	static char spare_stack[65536];

	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	began_ns = read_clock(CLOCK_MONOTONIC);
	max_pages = (uint64_t)memory_bytes / WASM_PAGE;
}

js_value quickjs_evaluate(const char *source, size_t len, const char *file, int kind)
{
	auto_copy uint32_t source_at = copy_in(source, len), file_at = copy_in(file, strlen(file));

	return QJS(qjs_eval, source_at, (uint32_t)len, file_at, (uint32_t)kind);
}

js_value quickjs_call(js_value function, const js_value *arguments, size_t count)
{
	auto_copy uint32_t arguments_at = copy_in(arguments, count * sizeof(*arguments));
	auto_value js_value self = quickjs_new_undefined();

	return QJS(qjs_call, function, self, (uint32_t)count, arguments_at);
}

js_value quickjs_member(js_value object, const char *name)
{
	auto_copy uint32_t name_at = copy_in(name, strlen(name));

	return QJS(qjs_get_prop_string, object, name_at);
}

void quickjs_run_jobs(void)
{
	while (QJS(qjs_is_job_pending))
		if ((int32_t)QJS(qjs_execute_pending_job) < 0)
			host->crashed();
}

js_value quickjs_sure(js_value value)
{
	if (QJS(qjs_is_exception, value))
		host->crashed();
	return value;
}

js_value quickjs_new_undefined(void)
{
	return QJS(qjs_get_undefined);
}

js_value quickjs_new_number(double number)
{
	return QJS(qjs_new_number, number);
}

js_value quickjs_new_string(const char *text, size_t len)
{
	auto_copy uint32_t text_at = copy_in(text, len);

	return QJS(qjs_new_string, text_at, (uint32_t)len);
}

js_value quickjs_new_buffer(const void *data, size_t len)
{
	auto_copy uint32_t data_at = copy_in(data, len);

	return QJS(qjs_new_array_buffer, data_at, (uint32_t)len);
}

js_value quickjs_new_function(const char *name)
{
	auto_copy uint32_t name_at = copy_in(name, strlen(name));

	return QJS(qjs_new_host_function, name_at, (uint32_t)strlen(name), 0);
}

double quickjs_number(js_value value)
{
	return QJS(qjs_get_float64, value);
}

const char *quickjs_bytes(js_value buffer, size_t *len)
{
	uint32_t address = QJS(qjs_get_array_buffer, buffer, length_cell);

	*len = address ? word_at(length_cell) : 0;
	return memory_at(address, *len);
}

js_value quickjs_encode(js_value string)
{
	uint32_t text_at = allocated(QJS(qjs_get_string_len, string, length_cell));
	js_value buffer = QJS(qjs_new_array_buffer, text_at, word_at(length_cell));

	QJS(qjs_free_cstring, text_at);
	return buffer;
}

void quickjs_release(js_value *value)
{
	if (*value)
		QJS(qjs_free_value, *value);
	*value = 0;
}
