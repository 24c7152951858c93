#include "github_app/trust.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "github_app/pusher.h"
#include "store/heads.h"

#define EARLIER_TRIES 3

int trust_user(const struct scene *scene, const char *login, struct error *err)
{
	if (!login)
		return 0;
	if (ends_with(login, "[bot]"))
		return list_has(&scene->project.trusted_bots, login);
	return repo_is_writer(&scene->repo, login, err);
}

int trust_sender_commands(const struct scene *scene, struct error *err)
{
	const char *sender = field_text(scene->fields, "sender.login");

	return sender && !ends_with(sender, "[bot]") ? trust_user(scene, sender, err) : 0;
}

static int load(const struct scene *scene, const char *commit, struct pull_head *head,
		struct error *err)
{
	return head_load(scene->engine->db, scene->repo.id, scene->pull.number, commit, head, err);
}

/*
 * A writer who pushes on top of a stranger's commits, perhaps only by pressing "Update branch",
 * has not thereby vouched for them.
 */
static int judge_arrival(const struct scene *scene, const struct push *push, struct error *err)
{
	const char *sender = push->sender, *onto = push->onto;
	bool by_author = streq(sender, scene->pull.author);
	int status = trust_user(scene, sender, err);
	struct pull_head before;

	/* Whatever is on a branch of this repository was put there by someone with write access. */
	if (status <= 0 || (by_author && (!onto || !scene->pull.from_fork)))
		return status;
	if (onto && (status = load(scene, onto, &before, err)) != 0)
		return status < 0 ? -1 : before.trusted;
	/* Polling misses pushes, so there a commit that we never saw can be anyone's. */
	if (!onto || (!scene->pull.from_fork && !scene_is_polled(scene)))
		return trust_user(scene, scene->pull.author, err);
	/* Another worker may have the delivery that brought it. */
	if (scene->work->failures < EARLIER_TRIES)
		return error_retry(err, ERR_GITHUB_BEHIND, 1,
				   "the delivery for %.7s has not been dealt with", onto);
	return 0;
}

int trust_arrival(const struct scene *scene, struct error *err)
{
	const json_t *fields = scene->fields;
	auto_push struct push push = { 0 };
	int trusted = push_find(scene, &push, err) < 0 ? -1 : judge_arrival(scene, &push, err);
	struct pull_head head = {
		.trusted = trusted > 0,
		.event_ms = parse_timestamp(field_text(fields, "pull_request.updated_at")),
		.received_ms = field_number(fields, "received_ms"),
	};
	auto_transaction struct transaction transaction = { 0 };

	if (trusted < 0 || transaction_begin(&transaction, scene->engine->db, LAZY, err) < 0 ||
	    head_record(scene->engine->db, scene->repo.id, scene->pull.number,
			field_text(fields, "pull_request.head.sha"), &head, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	return trusted;
}

int trust_head(const struct scene *scene, struct error *err)
{
	struct pull_head head;
	int known = load(scene, scene->pull.head, &head, err);

	if (known != 0)
		return known < 0 ? -1 : head.trusted;
	/* A poll has yet to find it, or another worker to judge it. */
	if (scene->engine->config->github.poll_interval)
		return scene->work->failures < EARLIER_TRIES
			       ? error_retry(err, ERR_GITHUB_BEHIND, 1,
					     "%.7s has not been dealt with", scene->pull.head)
			       : 0;
	/* It is older than our records. A branch here takes write access; a fork does not. */
	return scene->pull.from_fork ? 0 : trust_user(scene, scene->pull.author, err);
}

int trust_head_was_seen(const struct scene *scene, int64_t comment_ms, struct error *err)
{
	struct pull_head head;
	int known = load(scene, scene->pull.head, &head, err);

	/*
	 * An old commit that is pushed again is as unseen as a new one, and between two polls that
	 * can happen without a trace.
	 */
	if (known <= 0 || !head.latest || scene->engine->config->github.poll_interval)
		return known < 0 ? -1 : 0;
	/* GitHub's times are whole seconds, so the order of arrival settles a tie. */
	return head.event_ms < comment_ms ||
	       (head.event_ms == comment_ms &&
		head.received_ms < field_number(scene->fields, "received_ms"));
}

int trust_approve(const struct scene *scene, struct error *err)
{
	log_info("commit approved", "repo", scene->repo.name, "commit", scene->pull.head, "by",
		 field_text(scene->fields, "sender.login"));
	return head_approve(scene->engine->db, scene->repo.id, scene->pull.number, scene->pull.head,
			    err);
}

int trust_note_shown(const struct scene *scene, int64_t comment_ms, struct error *err)
{
	return head_record(scene->engine->db, scene->repo.id, scene->pull.number, scene->pull.head,
			   &(struct pull_head){ false, comment_ms, now_ms() }, err);
}
