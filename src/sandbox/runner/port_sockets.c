#include "runner/port_sockets.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/message.h"
#include "base/text.h"
#include "base/unix.h"
#include "supervisor/port_socket.h"

char *port_sockets_dir(const struct sandbox_options *options)
{
	return xasprintf("%s/" PORT_SOCKETS_DIR, options->state_dir);
}

void port_sockets_sweep(const struct sandbox_options *options)
{
	auto_free char *dir = port_sockets_dir(options);
	DIR *entries = opendir(dir);
	const struct dirent *entry;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		auto_free char *path = xasprintf("%s/%s", dir, entry->d_name);

		unix_remove_if_stale(path);
	}
	closedir(entries);
}

void port_sockets_send(const struct sandbox_options *options, const char *job_id, int connection)
{
	auto_free char *dir = port_sockets_dir(options), *path = NULL;
	auto_close int port_socket = -1;
	struct error ignored;
	struct stat status;
	bool found;

	if (job_id && made_of(job_id, ALPHANUMERIC "_")) {
		path = xasprintf("%s/%s", dir, job_id);
		port_socket = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	found = port_socket >= 0 && fstat(port_socket, &status) == 0 && S_ISSOCK(status.st_mode);
	message_send(connection, "", 1, &port_socket, found, &ignored);
}
