#include "app/app.h"

#include <string.h>
#include <strings.h>

#include "app/check.h"
#include "app/pull.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/log.h"
#include "base/text.h"
#include "github/signature.h"
#include "http/url.h"
#include "provider/workflow.h"
#include "store/deliveries.h"

#define FORM_TYPE "application/x-www-form-urlencoded"

#define COMMON_PATHS                                                                               \
	"\"action\", \"installation.id\", \"repository.id\", \"repository.full_name\", \"sender.login\""

/* Each event that we act on, and all that is kept of its payload. */
static const struct subscription {
	const char *event;
	const char *actions; /* NULL for an event that is only news of a workflow run */
	const char *paths;
} subscriptions[] = {
	{ "pull_request", "opened reopened synchronize ready_for_review closed",
	  "[" COMMON_PATHS
	  ", \"pull_request.number\", \"pull_request.head.sha\", \"pull_request.user.login\","
	  " \"pull_request.draft\", \"pull_request.updated_at\"]" },
	{ "merge_group", "checks_requested", "[" COMMON_PATHS ", \"merge_group.head_sha\"]" },
	{ "workflow_run", NULL, "[\"workflow_run.head_branch\", \"workflow_run.display_title\"]" },
	{ NULL, "", "[\"action\"]" },
};

int app_init(struct app *app, struct engine *engine, struct error *err)
{
	const char *path = engine->config->github.webhook_secret_file;

	*app = (struct app){ engine };
	if (!engine->github)
		return 0;
	pool_handle(engine->pool, PULL_WORK, pull_handle, engine);
	pool_handle(engine->pool, CHECK_WORK, check_handle, engine);
	return path ? config_read_secret("github.webhook_secret_file", path, &app->secret, err) : 0;
}

static int read_form(const struct buf *body, struct buf *payload, struct error *err)
{
	const char *field = buf_text(body), *value;

	while (!(value = after_prefix(field, "payload=")) && (field = strchr(field, '&')))
		field++;
	if (!value || !url_decode(payload, value, strcspn(value, "&"), true))
		return error_set(err, "invalid_json", "the form has no readable 'payload' field");
	return 0;
}

static int pick_fields(struct db *db, const struct delivery *delivery, const char *paths,
		       json_t **fields, struct error *err)
{
	const char *type = delivery->content_type, *payload = buf_text(delivery->body);
	auto_buf struct buf decoded = { 0 };
	auto_free char *picked = NULL;

	if (strlen(payload) != delivery->body->len)
		return error_set(err, "invalid_json", "the payload holds a NUL byte");
	/* curl labels any body as a form unless told otherwise. */
	if (type && strncasecmp(type, FORM_TYPE, strlen(FORM_TYPE)) == 0 && payload[0] != '{') {
		if (read_form(delivery->body, &decoded, err) < 0)
			return -1;
		payload = buf_text(&decoded);
	}
	if (delivery_pick(db, payload, paths, &picked, err) < 0)
		return -1;
	return json_parse(picked, strlen(picked), fields, err);
}

/* The run is read from the API as always, so this news need not be stored, or even true. */
static int wake_run(struct app *app, const json_t *fields, const char **outcome, struct error *err)
{
	const char *branch = field_text(fields, "workflow_run.head_branch"),
		   *title = field_text(fields, "workflow_run.display_title");
	const char *id = branch ? after_prefix(branch, BRANCH_PREFIX) : NULL;

	if (!id && title)
		id = after_prefix(title, TITLE_PREFIX);
	if (!id || id_time(id, "run_") < 0)
		return 0;
	*outcome = "accepted";
	return engine_wake(app->engine, id, err);
}

static int store_delivery(struct app *app, const struct delivery *delivery, json_t *fields,
			  const char **outcome, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_free char *digest = sha256_hex(delivery->body->data, delivery->body->len),
		       *payload = NULL;
	struct db *db = app->engine->db;
	int fresh;

	json_put_text(fields, "event", delivery->event);
	payload = json_text(fields);
	if (transaction_begin(&transaction, db, DURABLE, err) < 0 ||
	    (fresh = delivery_insert(db, delivery->guid, digest, err)) < 0 ||
	    (fresh &&
	     engine_add_work(app->engine, PULL_WORK, delivery->guid, NULL, payload, 0, err) < 0) ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	pool_kick(app->engine->pool);
	*outcome = fresh ? "accepted" : "duplicate";
	return 0;
}

static int check_delivery(const struct app *app, const struct delivery *delivery, struct error *err)
{
	if (app->secret.len == 0)
		return error_set(
			err, "not_configured",
			"webhooks are off; set github.webhook_secret_file, along with the App's id and key");
	if (!delivery->signature)
		return error_set(
			err, "bad_signature",
			"X-Hub-Signature-256 is missing; set a webhook secret in the App's settings");
	if (!signature_valid(&app->secret, delivery->body, delivery->signature))
		return error_set(
			err, "bad_signature",
			"the signature does not match; the App's webhook secret must be the one in github.webhook_secret_file");
	if (!delivery->event || !delivery->guid || strlen(delivery->guid) > 100 ||
	    !made_of(delivery->guid, ALPHANUMERIC "-_."))
		return error_set(err, "invalid_request",
				 "X-GitHub-Event or X-GitHub-Delivery is missing or malformed");
	return 0;
}

int app_receive(struct app *app, const struct delivery *delivery, const char **outcome,
		struct error *err)
{
	const struct subscription *subscription = subscriptions;
	auto_json json_t *fields = NULL;
	auto_list struct list actions = { 0 };
	const char *action;

	*outcome = "ignored";
	if (check_delivery(app, delivery, err) < 0)
		return -1;
	while (subscription->event && !streq(subscription->event, delivery->event))
		subscription++;
	if (pick_fields(app->engine->db, delivery, subscription->paths, &fields, err) < 0)
		return -1;
	if (!subscription->actions)
		return wake_run(app, fields, outcome, err);
	list_split(&actions, subscription->actions, " ");
	action = field_text(fields, "action");
	if (!action || !list_has(&actions, action))
		return 0;
	if (pull_check_fields(fields, err) < 0)
		return -1;
	return store_delivery(app, delivery, fields, outcome, err);
}

void app_release(struct app *app)
{
	buf_wipe(&app->secret);
}
