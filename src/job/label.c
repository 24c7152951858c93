#include "job/label.h"

#include "base/text.h"

void label_add(struct step *step, const char *key, const char *value)
{
	list_addf(&step->labels, "%s=%s", key, value);
}

const char *label_of(const struct step *step, const char *key)
{
	for (size_t i = 0; i < step->labels.len; i++) {
		const char *rest = after_prefix(step->labels.items[i], key);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

void label_list(const struct step *step, const char *key, struct list *values)
{
	for (size_t i = 0; i < step->labels.len; i++) {
		const char *rest = after_prefix(step->labels.items[i], key);

		if (rest && *rest == '=')
			list_add(values, rest + 1);
	}
}

const char *step_title(const struct step *step)
{
	const char *task = label_of(step, LABEL_TASK);

	return task ? task : step->name;
}

/* The baseline comes first, so the last step is a fix's. */
bool is_verification(const struct job *job)
{
	return job->step_count && label_of(&job->steps[job->step_count - 1], LABEL_FIX);
}
