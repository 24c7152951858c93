/* `ranproof approve`. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/printer.h"
#include "http/url.h"
#include "remote/client.h"
#include "remote/commands.h"

/* As JSON, and in ASCII, so that no character of a request can hide or rearrange another. */
static void print_value(const char *label, const json_t *value)
{
	auto_free char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	if (text && !json_is_null(value))
		printf("  %-13s %s\n", label, text);
}

static void print_approval(const json_t *approval)
{
	static const char *const keys[] = { "requested_by", "expires_at", "provider", "commit",
					    "hosts" };
	const json_t *value;
	const char *key;
	size_t i;

	printf("%s\n", json_text_at(approval, "run"));
	for (i = 0; i < COUNT(keys); i++)
		print_value(keys[i], json_at(approval, keys[i]));
	json_object_foreach(json_at(approval, "request"), key, value)
		if (!streq(key, "provider") && !streq(key, "allow_hosts"))
			print_value(key, value);
	json_array_foreach(json_at(approval, "request.tasks") ? json_at(approval, "steps") : NULL,
			   i, value)
		print_value(json_text_at(value, "name"), json_at(value, "command"));
}

/* Returns how many it printed. *before becomes where the next page starts, or NULL. */
static int print_page(char **before, struct error *err)
{
	auto_free char *encoded = url_encode(*before ? *before : "", "");
	auto_free char *path = xasprintf("/v1/approvals%s%s", *before ? "?before=" : "", encoded);
	auto_json json_t *page = NULL;
	const json_t *approval;
	size_t i;

	if (client_call("GET", path, NULL, &page, err) < 0)
		return -1;
	json_array_foreach(json_at(page, "approvals"), i, approval)
		print_approval(approval);
	replace_string(before, json_text_at(page, "next"));
	return (int)json_array_size(json_at(page, "approvals"));
}

/* A page can be empty and yet not the last, if the token reaches only some repositories. */
static int list_waiting(struct error *err)
{
	auto_free char *before = NULL;
	bool any = false;

	do {
		int printed = print_page(&before, err);

		if (printed < 0)
			return -1;
		any |= printed > 0;
	} while (before);
	if (!any)
		puts("Nothing is waiting for approval.");
	return 0;
}

static bool confirmed(void)
{
	char answer[16];

	fputs("Run it? [y/N] ", stdout);
	fflush(stdout);
	return fgets(answer, sizeof(answer), stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}

/* Sends the digest of what was shown, so that nothing else can be what is approved. */
static int decide(const char *id, bool approve, bool ask, struct error *err)
{
	auto_free char *encoded = url_encode(id, ""), *path = xasprintf("/v1/runs/%s", encoded);
	auto_free char *action = xasprintf("%s/%s", path, approve ? "approve" : "deny");
	auto_json json_t *run = NULL, *body = json_object(), *after = NULL;
	bool waiting;

	if (client_call("GET", path, NULL, &run, err) < 0)
		return -1;
	waiting = streq(json_text_at(run, "state"), "awaiting_approval");
	if (waiting)
		print_approval(json_at(run, "approval"));
	if (waiting && ask && !confirmed())
		return 1;
	if (json_text_at(run, "approval.digest"))
		json_put_text(body, "digest", json_text_at(run, "approval.digest"));
	if (client_call("POST", action, body, &after, err) < 0)
		return -1;
	puts(approve ? "Approved." : "Denied.");
	return 0;
}

int approve_command(int argc, char **argv, struct error *err)
{
	bool deny = false, yes = false;
	const struct flag flags[] = { { "deny", FLAG_SWITCH, &deny },
				      { "yes", FLAG_SWITCH, &yes },
				      { NULL } };
	auto_list struct list ids = { 0 };

	if (flags_parse(argc, argv, flags, &ids, err) < 0)
		return -1;
	if (ids.len > 1 || (deny && !ids.len))
		return error_set(err, ERR_USAGE, "expected `ranproof approve [RUN [--deny]]`");
	return ids.len ? decide(ids.items[0], !deny, !deny && !yes && isatty(STDIN_FILENO), err)
		       : list_waiting(err);
}
