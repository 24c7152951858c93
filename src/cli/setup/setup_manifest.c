/* GitHub's manifest flow: what we ask for, and what we get. */
#include "setup/setup.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/call.h"

#define TRIES 3

extern const char app_manifest[];

json_t *setup_manifest(const struct setup *setup, const char *redirect_url)
{
	json_t *manifest = json_restore(app_manifest);
	json_t *permissions = json_at(manifest, "default_permissions");

	json_put_text(manifest, "name", setup->name);
	json_put_text(manifest, "url", setup->poll ? setup->site : setup->public_url);
	json_put_text(manifest, "redirect_url", redirect_url);
	if (setup->dispatch) {
		json_put_text(permissions, "contents", "read");
		json_object_del(permissions, "workflows");
	}
	/* Even an inactive webhook needs a public URL, so an App that polls has none at all. */
	if (setup->poll)
		json_object_del(manifest, "default_events");
	else
		json_put(manifest, "hook_attributes",
			 json_pack("{s:s+}", "url", setup->public_url, "/webhooks/github"));
	return manifest;
}

static int convert_code(struct setup *setup, const char *code, struct error *err)
{
	auto_free char *base = github_api_base(setup->api_url);
	auto_free char *url = xasprintf("%s/app-manifests/%s/conversions", base, code);
	auto_list struct list headers = { 0 };
	auto_reply struct http_reply reply = { 0 };

	list_add(&headers, "Accept: application/vnd.github+json");
	if (http_send(&(struct http_request){ .method = "POST",
					      .url = url,
					      .headers = headers,
					      .body = "",
					      .timeout_ms = 20 * SECOND,
					      .once = true },
		      &reply, err) < 0)
		return -1;
	if (reply.status == 404)
		return error_set(
			err, ERR_USAGE,
			"GitHub does not know that code, which works once and for an hour; delete the App if it was made, and start again");
	if (reply.status != 201)
		return error_retry(err, ERR_GITHUB_REFUSED, SECOND, "GitHub answered %d",
				   reply.status);
	if (call_reply_json(&reply, &setup->app, err) < 0)
		return -1;
	if (!json_number_at(setup->app, "id") || !json_text_at(setup->app, "pem") ||
	    !json_text_at(setup->app, "html_url"))
		return error_set(err, ERR_GITHUB_REFUSED,
				 "GitHub's description of the App is incomplete");
	return 0;
}

static int convert_code_retrying(struct setup *setup, const char *code, struct error *err)
{
	for (int tries = 1; convert_code(setup, code, err) < 0; tries++) {
		if (!err->retry_ms)
			return -1;
		if (tries == TRIES)
			return error_set(
				err, code_from_text(err->code),
				"cannot fetch the App's key: %s; within the hour, run this again with --code %s",
				err->message, code);
		usleep(200000U << tries);
	}
	return 0;
}

static int save_app(struct setup *setup, struct error *err)
{
	const char *secret = json_text_at(setup->app, "webhook_secret"),
		   *owner = json_text_at(setup->app, "owner.login");

	printf("Registered %s, which belongs to %s\n", json_text_at(setup->app, "html_url"),
	       owner ? owner : "an enterprise");
	setup->poll |= !secret;
	if (setup_keep_secret(setup, &setup->key_file, json_text_at(setup->app, "pem"), err) < 0 ||
	    (!setup->poll && setup_keep_secret(setup, &setup->secret_file, secret, err) < 0))
		return -1;
	printf("Wrote %s\n", setup->key_file);
	if (!setup->poll)
		printf("Wrote %s\n", setup->secret_file);
	setup->configured = setup_configure(setup);
	return 0;
}

int setup_redeem(struct setup *setup, const char *code, struct error *err)
{
	sigset_t all, before;
	int status;

	if (!made_of(code, ALPHANUMERIC "-_"))
		return error_set(
			err, ERR_USAGE,
			"that is no code; it is what follows 'code=' in the address that GitHub sent the browser to");
	/* GitHub gives the key out once, so Ctrl-C must wait until it is on the disk. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	status = convert_code_retrying(setup, code, err) < 0 ? -1 : save_app(setup, err);
	fflush(stdout);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return status;
}

char *setup_install_url(const struct setup *setup)
{
	return xasprintf("%s/installations/new", json_text_at(setup->app, "html_url"));
}
