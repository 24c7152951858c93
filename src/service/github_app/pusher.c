#include "github_app/pusher.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "github/rest.h"
#include "http/url.h"
#include "job/names.h"

#define LAG_TRIES 3

/* Leaves *activity NULL if the branch is in a fork that the App cannot read, or is gone. */
static int read_activity(const struct delivery_context *context, json_t **activity,
			 struct error *err)
{
	const char *branch = field_text(context->fields, "pull_request.head.ref");
	auto_free char *name =
		xstrdup(field_text(context->fields, "pull_request.head.repo.full_name"));
	auto_free char *ref = url_encode(branch ? branch : "", "");
	auto_free char *path = xasprintf("/activity?ref=refs%%2Fheads%%2F%s&per_page=1", ref);
	struct repo holder = context->repo; /* with our own repository's token */

	holder.name = name;
	if (!branch || !is_repo_name(name) || rest_get(&holder, path, activity, err) == 0)
		return 0;
	if (err->retry_ms)
		return -1;
	log_info("cannot tell who pushed", "repo", name, "because", err->message);
	return 0;
}

static void describe(const struct delivery_context *context, const json_t *entry, struct push *push)
{
	const char *actor = json_text_at(entry, "actor.login"),
		   *onto = json_text_at(entry, "before");
	int64_t pushed = parse_timestamp(json_text_at(entry, "timestamp")),
		opened = parse_timestamp(field_text(context->fields, "pull_request.created_at"));

	if (!pushed || !onto)
		return;
	/* Opening a pull request vouches for what its branch held. A fork's name proves less. */
	if (streq(actor, context->pull.author) ? pushed <= opened
					       : pushed < opened && !context->pull.from_fork)
		*push = (struct push){ xstrdup(context->pull.author) };
	else
		*push = (struct push){ xstrdup(actor), xstrdup(onto) };
}

int push_find(const struct delivery_context *context, struct push *push, struct error *err)
{
	const char *head = field_text(context->fields, "pull_request.head.sha");
	auto_json json_t *activity = NULL;
	const json_t *latest;

	if (!delivery_is_polled(context)) {
		*push = (struct push){ xstrdup(field_text(context->fields, "sender.login")),
				       xstrdup(field_text(context->fields, "before")) };
		return 0;
	}
	if (read_activity(context, &activity, err) < 0)
		return -1;
	/* Only the latest entry counts: anyone with the branch can push an earlier commit again. */
	latest = json_array_get(activity, 0);
	if (streq(json_text_at(latest, "after"), head))
		describe(context, latest, push);
	else if (activity && streq(context->pull.head, head) && context->work->failures < LAG_TRIES)
		return error_retry(err, ERR_GITHUB_BEHIND, 1,
				   "GitHub does not yet say who pushed %.7s", head);
	return 0;
}

void push_release(struct push *push)
{
	free(push->sender);
	free(push->onto);
	*push = (struct push){ 0 };
}
