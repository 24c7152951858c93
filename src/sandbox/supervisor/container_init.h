/* The first process of a container. container.h is the supervisor's side. */
#pragma once

#include <stdbool.h>

/* The container runs CONTAINER_PROGRAM with one of these flags, as root. */
#define CONTAINER_PROGRAM "/.ranproof/supervisor"
#define CONTAINER_FLAG "--contained"
#define CONTAINER_MUX_FLAG "--ferried"

/* The capabilities that init needs until it has changed user. Commands get none of them. */
#define CONTAINER_CAPABILITIES "SETUID SETGID SETPCAP NET_ADMIN DAC_READ_SEARCH"

/* The socket on which it connects to the supervisor, unless descriptors are multiplexed. */
#define CONTAINER_SOCKET "/.ranproof/socket"

/* The descriptors of a `struct inside`, in the order in which they pass over that socket. */
/* clang-format off */
#define PASSED_FDS(inside) { \
	&(inside)->init_messages, &(inside)->command_messages, &(inside)->step_spec, \
	&(inside)->stdio[0], &(inside)->stdio[1], &(inside)->stdio[2] }
/* clang-format on */

/* Takes those descriptors from the supervisor, and becomes the jail's init. */
_Noreturn void container_init_main(bool multiplexed);
