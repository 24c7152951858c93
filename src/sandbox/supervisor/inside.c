#include "supervisor/inside.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

int inside_read_step_spec(const struct inside *inside, struct job *job, struct error *err)
{
	auto_buf struct buf text = { 0 };
	struct stat status;
	size_t len;

	*job = (struct job){ 0 };
	if (fstat(inside->step_spec, &status) < 0)
		return error_sys(err, "cannot read the step");
	len = (size_t)status.st_size;
	if (pread(inside->step_spec, buf_reserve(&text, len), len, 0) != status.st_size)
		return error_sys(err, "cannot read the step");
	buf_resize(&text, len);
	return job_decode(&text, job, err);
}

int inside_raise_oom_score(struct error *err)
{
	return write_file("/proc/self/oom_score_adj", "1000", strlen("1000"), 0, err);
}

int inside_enter_dir(const struct step *step, struct error *err)
{
	const char *dir = step->dir && step->dir[0] ? step->dir : ".";

	if (chdir(SANDBOX_WORKSPACE) < 0 || chdir(dir) < 0)
		return error_set(
			err, ERR_NO_SUCH_DIR,
			"cannot start in '%s': %s; 'dir' must be a directory of the workspace", dir,
			strerror(errno));
	return 0;
}
