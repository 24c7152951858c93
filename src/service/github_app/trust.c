#include "github_app/trust.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "github_app/pusher.h"
#include "store/heads.h"

#define EARLIER_TRIES 3

int trust_user(const struct delivery_context *context, const char *login, struct error *err)
{
	if (!login)
		return 0;
	if (ends_with(login, "[bot]"))
		return list_has(&context->project.trusted_bots, login);
	return repo_is_writer(&context->repo, login, err);
}

int trust_sender_commands(const struct delivery_context *context, struct error *err)
{
	const char *sender = field_text(context->fields, "sender.login");

	return sender && !ends_with(sender, "[bot]") ? trust_user(context, sender, err) : 0;
}

static int load(const struct delivery_context *context, const char *commit, struct pull_head *head,
		struct error *err)
{
	return head_load(context->service->db, context->repo.id, context->pull.number, commit, head,
			 err);
}

/*
 * A writer who pushes on top of a stranger's commits, perhaps only by pressing "Update branch",
 * has not thereby vouched for them.
 */
static int is_push_trusted(const struct delivery_context *context, const struct push *push,
			   struct error *err)
{
	const char *sender = push->sender, *onto = push->onto;
	bool by_author = streq(sender, context->pull.author);
	int status = trust_user(context, sender, err);
	struct pull_head before;

	/* Whatever is on a branch of this repository was put there by someone with write access. */
	if (status <= 0 || (by_author && (!onto || !context->pull.from_fork)))
		return status;
	if (onto && (status = load(context, onto, &before, err)) != 0)
		return status < 0 ? -1 : before.trusted;
	/* Polling misses pushes, so there a commit that we never saw can be anyone's. */
	if (!onto || (!context->pull.from_fork && !delivery_is_polled(context)))
		return trust_user(context, context->pull.author, err);
	/* Another worker may have the delivery that brought it. */
	if (context->work->failures < EARLIER_TRIES)
		return error_retry(err, ERR_GITHUB_BEHIND, 1,
				   "the delivery for %.7s has not been dealt with", onto);
	return 0;
}

int trust_pushed_commit(const struct delivery_context *context, struct error *err)
{
	const json_t *fields = context->fields;
	auto_push struct push push = { 0 };
	int trusted =
		push_find(context, &push, err) < 0 ? -1 : is_push_trusted(context, &push, err);
	struct pull_head head = {
		.trusted = trusted > 0,
		.event_ms = parse_timestamp(field_text(fields, "pull_request.updated_at")),
		.received_ms = field_number(fields, "received_ms"),
	};
	auto_transaction struct transaction transaction = { 0 };

	if (trusted < 0 || transaction_begin(&transaction, context->service->db, LAZY, err) < 0 ||
	    head_record(context->service->db, context->repo.id, context->pull.number,
			field_text(fields, "pull_request.head.sha"), &head, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	return trusted;
}

int trust_head(const struct delivery_context *context, struct error *err)
{
	struct pull_head head;
	int known = load(context, context->pull.head, &head, err);

	if (known != 0)
		return known < 0 ? -1 : head.trusted;
	/* A poll has yet to find it, or another worker to judge it. */
	if (context->service->config->github.poll_interval)
		return context->work->failures < EARLIER_TRIES
			       ? error_retry(err, ERR_GITHUB_BEHIND, 1,
					     "%.7s has not been dealt with", context->pull.head)
			       : 0;
	/* It is older than our records. A branch here takes write access; a fork does not. */
	return context->pull.from_fork ? 0 : trust_user(context, context->pull.author, err);
}

int trust_head_was_seen(const struct delivery_context *context, int64_t comment_ms,
			struct error *err)
{
	struct pull_head head;
	int known = load(context, context->pull.head, &head, err);

	/*
	 * An old commit that is pushed again is as unseen as a new one, and between two polls that
	 * can happen without a trace.
	 */
	if (known <= 0 || !head.latest || context->service->config->github.poll_interval)
		return known < 0 ? -1 : 0;
	/* GitHub's times are whole seconds, so the order of arrival settles a tie. */
	return head.event_ms < comment_ms ||
	       (head.event_ms == comment_ms &&
		head.received_ms < field_number(context->fields, "received_ms"));
}

int trust_approve(const struct delivery_context *context, struct error *err)
{
	log_info("commit approved", "repo", context->repo.name, "commit", context->pull.head, "by",
		 field_text(context->fields, "sender.login"));
	return head_approve(context->service->db, context->repo.id, context->pull.number,
			    context->pull.head, err);
}

int trust_note_shown(const struct delivery_context *context, int64_t comment_ms, struct error *err)
{
	return head_record(context->service->db, context->repo.id, context->pull.number,
			   context->pull.head, &(struct pull_head){ false, comment_ms, now_ms() },
			   err);
}
